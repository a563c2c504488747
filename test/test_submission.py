from datetime import date, datetime, timedelta

import pytest

from fairx_allocation.model.checks import InputError
from fairx_allocation.model.rows import Row
from fairx_allocation.model.submission import Submission, file_rows
from fairx_allocation.model.tables import TASK_COLUMNS

NOON = datetime(2027, 1, 14, 12).astimezone()
CLEAN = "id,place,drop_x,drop_y,weight,deadline\n1,store,1.5,2,0.25,14:30\n2,ward,3,4,,+10m\n"


def one(now=NOON, day=None, **fields):
    (submitted,) = Submission(now, day).read(
        [("row", Row({"x": 0, "y": 0} | fields, TASK_COLUMNS))], "t"
    )
    return submitted.task


def sheet(tmp_path, text, batch=""):
    (path := tmp_path / "tasks.csv").write_text(text)
    return [row[:2] for row in Submission(NOON, batch=batch).read(list(file_rows(path)), "today")]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *(("90", 90), ("+10m", 600), ("1h 30min", 5400), ("1,5h", 5400)),
        *(("14:30", 9000), ("2:30 PM", 9000), ("12:00:30", 30), ("11:00", 0)),
        *(("2027-01-15 12:00", 86400), ("2027-01-15T12:00", 86400), ("15.1.2027 12:00", 86400)),
        *(("1/15/2027 12:00 pm", 86400), ("15/01/2027 12:00", 86400), ("2027-01-01 08:00", 0)),
    ],
)
def test_times_are_read_as_people_write_them(text, seconds):
    assert one(earliest_start=text).earliest_start == seconds


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"deadline": "02/03/2027 10:00"}, "which is the month"),
        ({"deadline": "25:00"}, "no time of day"),
        ({"deadline": "5:00"}, "say which day with --date"),
        ({"duration": "10:00"}, "as seconds, or like 1h30m"),
        ({"earliest_start": "14.30"}, "may be a time of day"),
        ({"deadline": "0,6042"}, "may be a time of day"),
        ({"deadline": "46402.39"}, "may be a time of day"),
        ({"deadline": "15 Jan 14:30"}, "like 2027-01-15 14:30"),
        ({"deadline": "soon"}, "must be a number"),
    ],
)
def test_a_doubtful_time_is_refused_with_its_row_and_field(fields, message):
    with pytest.raises(InputError, match=f"row: field '{next(iter(fields))}'.*{message}"):
        one(**fields)


def test_a_clock_time_is_the_same_task_later_that_day_and_another_on_the_next():
    first = one(deadline="14:30", duration="0:02:00")
    assert (
        first.duration == 120 and one(day=date(2027, 1, 15), deadline="5:00").deadline == 17 * 3600
    )
    assert first.same_as(one(NOON + timedelta(minutes=5), deadline="14:30", duration=120))
    assert not first.same_as(one(NOON + timedelta(days=1), deadline="14:30", duration=120))
    assert not first.same_as(one(deadline="14:30", duration=120, earliest_start="+5m"))


def test_a_spreadsheets_own_way_of_saving_gives_the_clean_files_tasks(tmp_path):
    saved = "\ufeffThursday;;\r\n;;\r\nID;Place;Drop X;Drop Y;Weight;Deadline\r\n"
    saved += "1;store;1,5;2;0,25;14:30:00\r\n;;;\r\n2;ward;3;4;;+10m\r\n"
    assert sheet(tmp_path, saved) == sheet(tmp_path, CLEAN)
    with pytest.raises(InputError, match="field 'wieght': is unknown; did you mean 'weight'"):
        sheet(tmp_path, CLEAN.replace("weight", "wieght"))


def test_a_batch_renames_the_files_own_ids_and_rows_without_ids_are_numbered(tmp_path):
    tasks = [task for task, _ in sheet(tmp_path, "id,x,y,after\n1,0,0,old\n2,0,0,1\n", batch="tue")]
    assert [(task.id, task.after) for task in tasks] == [("tue/1", ("old",)), ("tue/2", ("tue/1",))]
    assert [task.id for task, _ in sheet(tmp_path, "x,y\n0,0\n0,0\n")] == ["today_1", "today_2"]
