import csv
import io
import random

import pytest

from inputs.errors import BadInput
from inputs.tables import read_table

LABELS = ["episode", "verdict"]


@pytest.fixture
def read(tmp_path):
    def rows(text, required=LABELS, **options):
        (path := tmp_path / "table.csv").write_text(text)
        return read_table(path, required=required, **options)

    return rows


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('episode,verdict,note\n1,reject,dropped it\n2,reject,"\n3,reject,"\n4,keep,\n', 3),
        ('episode,verdict,note\ncup 1,reject,"\n\nplate,keep,\nfork,rework,"\n', 2),
        ('episode,verdict,note\n1,reject,"fell\n2,keep\n3,reject,missed by 2"\n', 2),
        ('episode,verdict,note\n1, reject, "fell\n2, keep, off by 1"\n', 2),
        ('episode,verdict,note\ncup,reject,"fell\nplate 2,Reject,missed by 2"\n', 2),
        ('episode,verdict\n1,reject\n2,"\n3,"\n', 3),
        ('episode,who,verdict\n1,ann,keep\n2,",keep\n3,",reject\n', 3),
        ('episode,verdict,reason,note\n1,reject,drop,fell\n2,reject,","\n3,keep,,\n', 3),
        ('episode,verdict,note\n1,keep,"two\nlines"\n2,reject,"\n3,keep,\n4,keep,\n', 4),
        ('Title\nepisode,verdict,note\n\n1,reject,"\n2,keep,\n3,reject,"a note"\n', 4),
        ('episode,verdict,"note\n1,reject,missed by 2"\n2,keep,\n', 1),
    ],
)
def test_a_stray_quote_is_refused_at_its_line(read, text, line, separator):
    with pytest.raises(BadInput, match=f"line {line}: .*quot"):
        read(text.replace(",", separator))


def test_a_stray_quote_is_refused_in_a_table_of_files(read):
    with pytest.raises(BadInput, match=r"line 2: .*line 3"):
        read('file_name,task\na.mp4,"open the jar\ntake 2.mp4,lift it 2"\n', ["file_name"])


NOTES = [
    "dropped it\nthen missed",
    "dropped it,\nthen missed, twice, badly",
    "\nbegins on a new line\n",
    "two faults:\n1, the grasp slipped\n2, the cup fell, and broke",
    "bad camera\n1,000 frames lost",
    "faults:\nslow, jerky, late",
    'a 2" gap\nand "quotes", too',
    '"',
    ",",
]


@pytest.mark.parametrize("separator", ",;\t")
def test_what_a_spreadsheet_saves_reads_back_whole(read, separator):
    chance = random.Random(separator)
    for _ in range(60):
        columns = chance.sample([*LABELS, "note", "group"][: chance.choice([3, 4])], 3)
        columns += [name for name in [*LABELS, "note"] if name not in columns]
        rows = [
            {"episode": str(n), "verdict": "reject", "note": chance.choice(NOTES), "group": "mon"}
            for n in range(chance.randint(1, 4))
        ]
        writer = csv.DictWriter(
            saved := io.StringIO(), columns, extrasaction="ignore", delimiter=separator
        )
        writer.writeheader()
        writer.writerows(rows)
        assert [row.cells for row in read(saved.getvalue())] == [
            {name: row[name].strip() for name in columns} for row in rows
        ]


def test_a_row_is_placed_at_its_first_line(read):
    rows = read('episode,verdict,note\n1,keep,"two\nlines"\n\n2,keep,\n')
    assert [row.line for row in rows] == [2, 5]


def test_columns_are_not_each_compared_with_all_the_others(read):
    compared = []

    class Name(str):
        __hash__ = str.__hash__

        def __eq__(self, other):
            compared.append(other)
            return super().__eq__(other)

    extra = {f"c{n}": Name(f"column_{n}") for n in range(300)}
    [row] = read(f"episode,verdict,{','.join(extra)}\n1,keep{',x' * 300}\n", synonyms=extra)
    assert len(row.cells) == 302
    assert len(compared) < 10 * len(extra)
