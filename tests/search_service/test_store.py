import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from rewardtune.search_service.errors import ConflictError
from rewardtune.search_service.home import Home
from rewardtune.search_service.planning.runs.table import parse_table
from rewardtune.search_service.runners.blend import BlendRunner
from rewardtune.search_service.runners.evaluator import Evaluator
from rewardtune.search_service.runners.scst import ScstRunner
from rewardtune.search_service.runners.table import TableRunner
from rewardtune.search_service.store import memo
from rewardtune.search_service.store.database import MIGRATIONS, SCHEMA_REVISION, Database
from rewardtune.search_service.store.tables import metadata
from rewardtune.search_service.strategies.space import Space
from rewardtune.trainer.presets import PRESETS
from rewardtune.trainer.settings import Decoding
from tests.support.tables import peaked_table

HOME = Home(Path("/nowhere"))
RECIPE = replace(PRESETS["paper"].recipe, precision="fp32")
SCST = ScstRunner(Evaluator(HOME, "dataset", Decoding()), "base", RECIPE)
TABLE = TableRunner(HOME, parse_table(peaked_table()).id)


def key(runner, seed=0, **weights):
    space = Space({}, scale_free=not isinstance(runner, TableRunner))
    return runner.task(space.identity(weights), seed).key


def test_the_migrations_build_the_schema_that_the_code_uses(tmp_path):
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == SCHEMA_REVISION
    with Database(tmp_path / "a b?.db").read() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []
        assert db.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_a_database_from_a_newer_release_is_refused(tmp_path):
    Database(tmp_path / "new.db").close()
    with sqlite3.connect(tmp_path / "new.db") as db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ConflictError, match="newer rewardtune"):
        Database(tmp_path / "new.db")


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "bad.db").write_bytes(b"not a database" * 100)
    with pytest.raises(ConflictError, match=r"bad\.db is damaged"):
        Database(tmp_path / "bad.db")


def test_one_of_many_claimants_gets_each_trial(tmp_path):
    tasks = [TABLE.task((("cider", weight),), 0) for weight in range(1, 21)]

    def claim_all(owner):
        database, won = Database(tmp_path / "memo.db"), []
        for task in tasks:
            with database.write() as db:
                won += [task.key] * memo.claim(db, TABLE, task, owner)
        return won

    with ThreadPoolExecutor(8) as pool:
        won = [key for keys in pool.map(claim_all, "abcdefgh") for key in keys]
    assert sorted(won) == sorted(task.key for task in tasks)


def test_keys_are_pinned():
    """If this fails, users' stored trials will be trained again. Change it only on purpose."""
    blend = BlendRunner(SCST.evaluator, {"bleu4": "a", "cider": "b"}, scaled_advantages=True)
    assert key(TABLE, bleu4=1, cider=1, meteor=2) == "c7e82ca1a84705739602401b"
    assert key(SCST, bleu4=1, cider=2) == "236319537683cd68a9de7e19"
    assert key(blend, bleu4=1, cider=2) == "3bcb29208711364a21b129a8"
    assert SCST.method == "d4ae9e16ac353285e340599b"


def test_a_key_ignores_what_does_not_change_a_training():
    expected = key(SCST, bleu4=1, cider=2)
    assert key(SCST, cider=4, meteor=0, bleu4=2.0) == expected
    elsewhere = Evaluator(Home(Path("/elsewhere")), "dataset", Decoding(beam=3))
    assert key(replace(SCST, evaluator=elsewhere), bleu4=1, cider=2) == expected
    assert key(TABLE, seed=5, cider=2.0) == key(TABLE, cider=2) != key(TABLE, cider=1)
    assert parse_table(peaked_table()[::-1]).id == TABLE.table_id


def test_a_key_holds_everything_that_does():
    keys = {
        key(SCST, bleu4=1, cider=2),
        key(SCST, bleu4=2, cider=1),
        key(SCST, bleu4=1, cider=2, seed=1),
        key(replace(SCST, base_id="other"), bleu4=1, cider=2),
        key(replace(SCST, recipe=replace(RECIPE, steps=700)), bleu4=1, cider=2),
    }
    assert len(keys) == 5
    smoothed = replace(SCST, recipe=replace(RECIPE, smooth_rewards=True))
    assert smoothed.identity["recipe"].keys() == {field.name for field in fields(RECIPE)}
    assert smoothed.id != SCST.id


def test_no_trial_that_contrasted_a_study_with_itself_answers_for_a_new_one():
    def is_keyed_as_in_format_1(**settings):
        recipe = replace(RECIPE, **settings)
        return recipe.identity.items() <= vars(recipe).items()

    assert not is_keyed_as_in_format_1(image_contrast=0.5, batch_size=4)
    assert is_keyed_as_in_format_1(image_contrast=0.5, batch_size=5)
    assert is_keyed_as_in_format_1(image_contrast=0, batch_size=4)
    assert parse_table(peaked_table(peak=2.1)).id != TABLE.table_id


def test_an_old_sqlite_is_named_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(ConflictError, match=r"needs 3\.32 or later"):
        Database(tmp_path / "rewardtune.db")
    assert not any(tmp_path.iterdir())
