"""A paired test as text for a terminal."""

from typing import TYPE_CHECKING

from rewardtune.api.cli.text import print_table

if TYPE_CHECKING:
    from rewardtune.search_service.schemas.models import Rival
    from rewardtune.trainer.results import PairedTest


def show_paired_test(ours: str, theirs: str, test: "PairedTest | Rival") -> None:
    print(f"A is {ours}, and B is {theirs}. Paired over {test.studies:,} studies:\n")
    print_table(
        ["", "A", "B", "A - B", "95% interval", "p"],
        [
            [
                name,
                f"{each.value:.4f}",
                f"{each.against:.4f}",
                f"{each.gain:+.4f}",
                f"[{each.low:+.4f}, {each.high:+.4f}]",
                "<0.001" if each.p_value < 0.001 else f"{each.p_value:.3f}",
            ]
            for name, each in sorted(test.differences.items(), key=lambda row: row[0] != "score")
        ],
    )
    print(*test.notes, sep="\n")
