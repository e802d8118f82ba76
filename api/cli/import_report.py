"""What an import did, as text for a terminal."""

import shlex

from rewardtune.search_service.schemas.assets import Dataset
from rewardtune.trainer.importing.report import ImportReport

_SHOWN_PER_REASON = 5


def show_dataset(dataset: Dataset) -> None:
    report = dataset.report
    assert report is not None
    studies = ", ".join(f"{count:,} {split}" for split, count in report.studies.items())
    title = f"{'Dry run of' if dataset.dry_run else 'Dataset'} {dataset.name}"
    print(f"{title}{' (synthetic)' * report.synthetic}: {studies} studies; ", end="")
    print(f"{report.vocabulary:,} words.")
    seeded = f"7:1:2 by patient, seed {dataset.settings.split_seed}"
    print(
        f"Layout: {report.layout}. Kept {sum(report.studies.values()):,} of {report.listed:,} "
        f"studies, of {report.patients:,} patients. "
        f"Split: {'as given' if report.split_was_given else seeded}."
    )
    _show_left_out(dataset.name, report)
    if report.single_view:
        print(f"Studies with one image, which stands for both views: {report.single_view:,}.")
    if report.views_by_symmetry:
        print(f"Studies whose frontal image was told by symmetry: {report.views_by_symmetry:,}.")
    for what, counts in (
        ("report", report.reports_in_training),
        ("image", report.images_in_training),
    ):
        if what == "report" or any(counts.values()):
            shares = (f"{n:,} of {report.studies[split]:,} {split}" for split, n in counts.items())
            print(f"Held-out studies whose {what} is also in training: {', '.join(shares)}.")
    baselines = {"One constant report": dataset.constant_report, "Retrieval": dataset.retrieval}
    for name, scores in baselines.items():
        if scores:
            print(
                f"{name} scores {scores.validation.score:.4f} on validation and "
                f"{scores.test.score:.4f} on test."
            )
    for note in report.notes:
        print(note)
    if dataset.dry_run:
        print("No features were extracted, and no dataset was added.")


def _show_left_out(name: str, report: ImportReport) -> None:
    for reason, count in report.left_out.items():
        print(f"Left out for {reason}: {count:,}")
        listed = [each for each in report.first_left_out if each.reason == reason]
        for each in listed[:_SHOWN_PER_REASON]:
            print(f"  {each.study}: {each.detail}")
        if count > _SHOWN_PER_REASON:
            print(f"  The rest: rewardtune data left-out {shlex.quote(name)}")
