import pytest

from rewardtune.api.cli.table_file import read_table
from rewardtune.trainer.errors import InputError

EXPECTED = [{"bleu4": 1, "rouge_l": 1, "score": 2.031}, {"bleu4": 2, "rouge_l": 1, "score": 1.9}]
SAVED = {
    "clean": "bleu4,rouge_l,score\n1,1,2.031\n2,1,1.9\n",
    "Windows": "\ufeffbleu4,rouge_l,score\r\n1,1,2.031\r\n2,1,1.9",
    "old Mac": "bleu4,rouge_l,score\r1,1,2.031\r2,1,1.9\r",
    "decimal commas": "bleu4;rouge_l;score\n1;1;2,031\n2,0;1;1,9\n",
    "tabs": "bleu4\trouge_l\tscore\n1\t1\t2.031\n2\t1\t19e-1\n",
    "the paper's headers": 'BLEU-4, "ROUGE L" , Score \n1, 1, 2.031\n2, 1, 1.9\n',
    "title and gaps": "Score,,\n,,\nbleu4,rouge_l,score\n\n1,1,2.031\n,,\n2,1,1.9\n\n",
    "Excel's hint": "sep=;\nbleu4;rouge_l;score\n1;1;2.031\n2;1;1.9\n",
    "remarks": "bleu4,Remarks,rouge_l,score\n1,run twice,1,2.031\n2,,1,1.9\n",
    "empty columns": ",bleu4,rouge_l,score,\n,1,1,2.031,,\n,2,1,1.9\n",
}
FAULTY = {
    "bleu4,total\n1,2\n": "no header line has a column named score",
    "bleu4,BLEU-4,score\n1,1,2\n": "line 1: 2 columns are named bleu4",
    "bleu4,score\n1,2\n2,\n": "line 3: score must be a number, not ''",
    "bleu4,score\n1,nan\n": "line 2: score must be a number, not 'nan'",
    "bleu4,score\n1,1e999\n": "line 2: score must be a number",
    "bleu4,score\n1,2,03\n": "line 2 has a value in a column without a name",
    'bleu4,score\n1,"2,031"\n': "line 2: score is '2,031', which is ambiguous",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_table_as_people_save_it_gives_the_clean_result(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    assert read_table(tmp_path / "table.csv") == EXPECTED


@pytest.mark.parametrize(("text", "message"), FAULTY.items())
def test_a_faulty_table_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "table.csv")


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "table.csv").write_text(SAVED["clean"], encoding="utf-16")
    with pytest.raises(InputError, match="not UTF-8"):
        read_table(tmp_path / "table.csv")
