import pytest
from hypothesis import given

from fairx_allocation.model.checks import InputError
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.scenario import load_scenario, save_scenario

from support import DEMO, fleets, scenario, task, workloads

ROBOTS = "robots: [{name: a, x: 0, y: 0}]\n"
CLEAN = "id,x,y,duration,skills\nt1,1.5,2,10,lift scan\nt2,-3,4.25,,\n"


def load(folder, tasks=CLEAN, text=ROBOTS + "tasks: tasks.csv", **options):
    (folder / "tasks.csv").write_bytes(tasks.encode() if isinstance(tasks, str) else tasks)
    (folder / "s.yaml").write_text(text)
    return load_scenario(folder / "s.yaml", **options)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("id,x,y,duration", "ID, X ,Y,Duration"),
        "Monday's deliveries\n\n" + CLEAN.replace("\nt2", "\n,,,,\n\nt2"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, saved):
    assert load(tmp_path, saved).tasks == (
        task("t1", 1.5, 2, ["lift", "scan"], duration=10),
        task("t2", -3, 4.25),
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,x,y\nt1,1,2\nt2,east,2", "tasks.csv, row 3: field 'x': must be a number"),
        ("id,x,y\nt1,nan,2", "row 2: field 'x': must be a finite number"),
        ("id,x,y\nt1,1", "row 2: field 'y': is missing"),
        ("id,x,y,duration\nt1,1,2,-5", "row 2: field 'duration': must be from 0"),
        ("id,x,y,durtion\nt1,1,2,3", "row 1: field 'durtion': is unknown; did you mean 'duration'"),
        ("id,x,y\nt1,1,2\nt1,3,4", "row 3: field 'id': 't1' is used twice"),
        ("id,x,y,x\nt1,1,2,3", "row 1: field 'x': is given twice"),
        ("id,x,y\nt1,1,5,2,5", "row 2: '2' in column 4 has no heading"),
        ("id;x;y\nt1;1.250;2", "row 2: field 'x': '1.250' is ambiguous"),
        ("id,place\nt1,dock", "row 2: field 'place': unknown place 'dock'"),
        ("id,x,y,drop_x\nt1,1,2,3", "row 2: field 'drop_y': is missing"),
        ("id,x,y,after\nt1,1,2,t9", "row 2: field 'after': there is no task 't9'"),
        ("id,x,y,after\nt1,1,2,t2\nt2,1,2,t1", "row 2: field 'after': leads to tasks that wait"),
        ("id,x,y,robot\nt1,1,2,b", "row 2: field 'robot': unknown value 'b'"),
        ("id,x,y,priority\nt1,1,2,1.5", "row 2: field 'priority': must be a whole number"),
        ("", "tasks.csv: has no header row"),
        (b"id,x,y\n\xe9,1,2", "tasks.csv: is not UTF-8"),
    ],
)
def test_a_bad_table_is_refused_by_file_row_and_field(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "robots: [{name: robot-1, x: 0, y: 0}]",
            "robots row 1: field 'name': 'robot-1' is no ROS",
        ),
        ("robots: [{name: a, x: 0, y: 0, speed: 0}]", "robots row 1: field 'speed'"),
        ("robots: [{name: a}]", "robots row 1: field 'x': is missing"),
        ("robots: missing.csv", "missing.csv: No such file"),
        ("robots: []", "field 'robots': a simulation needs"),
        (ROBOTS + "parkng: []", "field 'parkng': is unknown; did you mean 'parking'"),
        (ROBOTS + "parking: [[1, 2], [3]]", "parking row 2: must be"),
        (ROBOTS + "fairness: {threshold: 2}", "fairness: field 'threshold': must be from 0 to 1"),
        (ROBOTS + "objective: speed", "field 'objective': unknown value"),
        (ROBOTS + "demand: {count: 5, rate: 1}", "demand: field 'area'"),
        (ROBOTS + "format: 99", "field 'format': is newer"),
        (ROBOTS + ROBOTS, "line 2: field 'robots': is given twice"),
        ("robots: [", "line 2: is not valid YAML"),
        ("robots: " + "[" * 500, "is nested more than"),
        ("just words", "must be a mapping"),
    ],
)
def test_a_bad_scenario_is_refused_by_file_and_field(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as refusal:
        load(tmp_path, text=text)
    assert str(tmp_path) in str(refusal.value)


def test_a_real_robot_needs_a_speed_but_no_position(tmp_path):
    assert load(tmp_path, text="robots: [{name: a, speed: 0.3}]", simulated=False).robots
    with pytest.raises(InputError, match="field 'speed': is missing"):
        load(tmp_path, text=ROBOTS, simulated=False)


def test_every_length_of_time_may_have_a_unit(tmp_path):
    text = ROBOTS + (
        "fairness: {half_life: %s}\nobjective: {age_limit: %s}\n"
        "demand: {count: 3, rate: 1, area: [0, 0, 9, 9], duration: %s, notice: [1, %s]}"
    )
    plain, written = (
        load(tmp_path, text=text % times)
        for times in ((3600, 900, 60, 90), ("1h", "15m", "1m", "1m30s"))
    )
    assert plain.tasks == written.tasks and plain.tasks[0].duration == 60
    assert (written.site.fairness.half_life, written.site.objective.age_limit) == (3600, 900)


def test_yaml_names_stay_as_typed(tmp_path):
    text = ROBOTS + "places: {no: [1, 2, 0.5]}\ntasks: [{id: 007, place: no}]"
    (only,) = load(tmp_path, text=text).tasks
    assert (only.id, only.at) == ("007", Pose(1, 2, 0.5))


def test_the_seed_alone_decides_the_demand():
    assert load_scenario(DEMO, 1).tasks == load_scenario(DEMO, 1).tasks
    assert load_scenario(DEMO, 1).tasks != load_scenario(DEMO, 2).tasks


@given(fleets(), workloads())
def test_a_saved_scenario_loads_unchanged(tmp_path, robots, tasks):
    save_scenario(scenario(robots, tasks, parking=(Pose(1.125, 2),)), tmp_path / "s.yaml")
    loaded = load_scenario(tmp_path / "s.yaml")
    assert (list(loaded.robots), list(loaded.tasks)) == (robots, tasks)
    assert loaded.site.parking == (Pose(1.125, 2),)
