"""Deciding which of a source's studies can be used, and accounting for the rest."""

import hashlib
import os
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rewardtune.trainer.clinical.coverage import foreign_share, language_notes
from rewardtune.trainer.data.images import Pixels
from rewardtune.trainer.data.studies import SPLITS
from rewardtune.trainer.data.text import build_vocabulary, tokenise
from rewardtune.trainer.data.views import ListedImage, indispensable, read_views
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.importing.given_features import GivenFeatures
from rewardtune.trainer.importing.listing import Source, Study
from rewardtune.trainer.importing.recognition import recognise
from rewardtune.trainer.importing.report import ImportReport, LeftOut
from rewardtune.trainer.importing.splitting import Pictures, leaks, patient_of, splits_of
from rewardtune.trainer.limits import MAX_REPORT_CHARACTERS, MAX_TOKENS
from rewardtune.trainer.results import OnProgress, Progress, Split
from rewardtune.trainer.settings import DataSettings

STUDIES_PER_PART = 64

# Each thread holds a whole X-ray, which takes up to some hundred MB while it is scaled.
_MOST_THREADS = 8
_SHOWN_PER_REASON = 20
_FEW_STUDIES = 30
# Raise it when the same source gives other rows, so that no interrupted import mixes the two.
_SELECTION_VERSION = 4
_NO_TEXT = {
    "both": "its report has no words, or neither Findings nor Impression",
    "findings": "its report has no Findings section, or only a placeholder there",
    "impression": "its report has no Impression section, or only a placeholder there",
}


@dataclass(frozen=True, slots=True)
class Seen:
    """What reading a study's images showed."""

    chosen: Sequence[int]
    """The places of its frontal and lateral image among those listed."""
    digests: Sequence[str]
    by_symmetry: bool
    is_drafted: bool


Outcome = Seen | str
"""Text says why the images cannot be read."""


@dataclass(frozen=True, slots=True)
class Kept:
    number: int
    """Its place among the candidates."""
    study: Study
    seen: Seen
    split: Split

    @property
    def paths(self) -> list[Path]:
        return [self.study.images[place].path for place in self.seen.chosen]


@dataclass(frozen=True)
class Selection:
    kept: list[Kept]
    """Split by split, and within each in the source's order."""
    vocabulary: list[str]
    left_out: list[LeftOut]
    report: ImportReport


def survey(source: Source, settings: DataSettings, on_progress: OnProgress) -> Selection:
    """A dry run: all that an import decides, without features."""
    candidates = Candidates(source, settings, on_progress)
    outcomes: list[Outcome] = []
    for part in candidates.parts():
        on_progress(Progress("images", len(outcomes), len(candidates.studies)))
        outcomes += candidates.read(part)[0]
    return candidates.select(outcomes)


class Candidates:
    """The studies that have words and whose files are there. Their reports are tokenised."""

    def __init__(self, source: Source, settings: DataSettings, on_progress: OnProgress) -> None:
        self.own_backbone = source.own_backbone
        self.settings, self._allowed = settings, source.allowed
        on_progress(Progress("reading the source", 0, 1))
        self._layout = recognise(source)
        listing = self._layout.read(source, settings.sections, on_progress)
        self._left_out, self._notes = listing.left_out, listing.notes
        self._synthetic, self._layout_name = listing.synthetic, listing.layout or self._layout.name
        self.given = source.features and GivenFeatures(source.features, source.allowed)
        origin = source.own_backbone, self.given and self.given.version
        self._state = hashlib.sha256(ascii((_SELECTION_VERSION, settings, origin)).encode())

        self.studies: list[Study] = []
        for number, study in enumerate(listing.studies):
            on_progress(Progress("finding images", number, len(listing.studies)))
            if isinstance(screened := self._screen(study), LeftOut):
                self._left_out.append(screened)
            else:
                self.studies.append(screened)
                self._state.update(ascii(screened).encode())
        self._splits(self.studies, self._left_out)  # Fails now, if it would after hours of work.

    @property
    def state(self) -> str:
        """Changes with the settings, the studies, and their files' sizes and times."""
        return self._state.hexdigest()

    def parts(self) -> Iterator[list[Study]]:
        for start in range(0, len(self.studies), STUDIES_PER_PART):
            yield self.studies[start : start + STUDIES_PER_PART]

    def read(self, part: Sequence[Study]) -> tuple[list[Outcome], list[Sequence[Pixels]]]:
        """Each study's outcome, and the views of those that could be read."""
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
            read = list(threads.map(self._read, part))
        return [outcome for outcome, _ in read], [pixels for _, pixels in read if pixels]

    def select(self, outcomes: Sequence[Outcome]) -> Selection:
        left_out, readable = list(self._left_out), []
        for number, (study, outcome) in enumerate(zip(self.studies, outcomes, strict=True)):
            if isinstance(outcome, str):
                left_out.append(LeftOut(study.id, "unreadable image", outcome))
            else:
                readable.append((number, study, outcome))
        # A blank picture, such as a stand-in for a missing view, gives nothing away.
        blank = _digest(np.zeros((self.settings.image_side,) * 2, np.float32))
        pictures = [[each for each in seen.digests if each != blank] for _, _, seen in readable]
        studies = [study for _, study, _ in readable]
        splits = self._splits(studies, left_out, pictures)
        kept = [Kept(*found, split) for found, split in zip(readable, splits, strict=True)]
        if leaked := leaks(splits, pictures):
            for held_out, trained in leaked.items():
                detail = f"the training study {studies[trained].id} has the same picture"
                left_out.append(LeftOut(studies[held_out].id, "picture in training", detail))
            kept = [each for place, each in enumerate(kept) if place not in leaked]
            self._splits([each.study for each in kept], left_out)  # Fails if one is empty now.
        kept.sort(key=lambda each: SPLITS.index(each.split))
        training = (each.study.report for each in kept if each.split == "train")
        vocabulary = build_vocabulary(training, self.settings.min_word_count)
        return Selection(kept, vocabulary, left_out, self._report(kept, len(vocabulary), left_out))

    def _screen(self, study: Study) -> Study | LeftOut:
        for image in study.images:
            self._allowed.admit(image.path)
        if not study.images:
            return LeftOut(study.id, "no image", "the source names none")
        if len(study.report) > MAX_REPORT_CHARACTERS:
            detail = f"it has {len(study.report):,} characters, over {MAX_REPORT_CHARACTERS:,}"
            return LeftOut(study.id, "report too long", detail)
        if not (words := tokenise(study.report, self.settings.punctuation)):
            return LeftOut(study.id, "no text", _NO_TEXT[self.settings.sections])
        if (tokens := len(words) + " ".join(words).count("-")) > MAX_TOKENS:  # METEOR splits those.
            detail = f"it has {tokens:,} words, over {MAX_TOKENS:,}"
            return LeftOut(study.id, "report too long", detail)
        if self.given and (cause := self.given.why_it_lacks(study.id)):
            return LeftOut(study.id, "no features", cause)
        versions = {image: _version(image.path) for image in study.images}
        present = tuple(image for image, version in versions.items() if version)
        for image, version in versions.items():
            if not version and indispensable(image, present):
                return LeftOut(study.id, "missing image", f"there is no image at {image.path}")
        self._state.update(ascii(list(versions.values())).encode())
        return replace(study, report=" ".join(words), images=present)

    def _read(self, study: Study) -> tuple[Outcome, Sequence[Pixels]]:
        # Again, since hours may have passed, and a file may have become a link.
        images = [ListedImage(self._allowed.admit(each.path), each.view) for each in study.images]
        try:
            views = read_views(images, self.settings.image_side, drafts=True)
        except InputError as error:
            return str(error), ()
        paths = [image.path for image in images]
        chosen, digests = list(map(paths.index, views.paths)), list(map(_digest, views.pixels))
        return Seen(chosen, digests, views.by_symmetry, views.is_drafted), views.pixels

    def _splits(
        self, studies: Sequence[Study], left_out: Sequence[LeftOut], pictures: Pictures = ()
    ) -> list[Split]:
        try:
            if not studies:
                raise InputError("no study is left" if left_out else "it lists no study")
            return splits_of(studies, self.settings.split_seed, pictures)
        except InputError as error:
            counts = Counter(each.reason for each in left_out)
            first = {each.reason: each for each in reversed(left_out)}
            causes = "".join(
                f" {count:,} left out for {reason}, such as {first[reason].study}: "
                f"{first[reason].detail}."
                for reason, count in counts.most_common()
            )
            hint = " If the images are elsewhere, give their folder (--images)." * (
                "missing image" in counts
            )
            raise InputError(f"{self._layout.path}: {error}.{causes}{hint}") from None

    def _report(self, kept: list[Kept], vocabulary: int, left_out: list[LeftOut]) -> ImportReport:
        of = {split: [each for each in kept if each.split == split] for split in SPLITS}
        reports = {each.study.report for each in of["train"]}
        pictures = {digest for each in of["train"] for digest in each.seen.digests}
        counts = Counter(each.reason for each in left_out)
        too_few = [
            f"The split {split} has under {_FEW_STUDIES} studies: its scores will be mostly noise."
            for split in SPLITS[1:]
            if len(of[split]) < _FEW_STUDIES
        ]
        on_language = language_notes(foreign_share([each.study.report for each in kept]))
        return ImportReport(
            layout=self._layout_name,
            listed=len(kept) + len(left_out),
            studies={split: len(of[split]) for split in SPLITS},
            patients=len({patient_of(each.study) for each in kept}),
            vocabulary=vocabulary,
            synthetic=self._synthetic,
            split_was_given=kept[0].study.split is not None,
            single_view=sum(len(each.seen.chosen) == 1 for each in kept),
            views_by_symmetry=sum(each.seen.by_symmetry for each in kept),
            left_out=dict(counts.most_common()),
            first_left_out=[
                each
                for reason in counts
                for each in [each for each in left_out if each.reason == reason][:_SHOWN_PER_REASON]
            ],
            reports_in_training={
                split: sum(each.study.report in reports for each in of[split])
                for split in SPLITS[1:]
            },
            images_in_training={
                split: sum(not pictures.isdisjoint(each.seen.digests) for each in of[split])
                for split in SPLITS[1:]
            },
            notes=[*self._notes, *too_few, *on_language],
        )


def _digest(pixels: Pixels) -> str:
    return hashlib.sha256(pixels.tobytes()).hexdigest()[:24]


def _version(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None
