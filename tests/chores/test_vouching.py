"""An edit to data or prose is a plain OK for the change that was asked for, and for no other."""

import copy
import json

import pytest

from offhand.chores.gate import Gate
from offhand.chores.kinds import Kind, Task

GONE = object()
SETTINGS = {
    "version": "1.2.3",
    "debug": False,
    "db": {"host": "localhost", "port": 5432, "pool": 5, "timeout_ms": 100},
    "cache": {"host": "localhost", "enabled": True},
    "dependencies": {"left": "1.2.3"},
    "services": [{"name": "web", "replicas": 1}, {"name": "api", "replicas": 1}],
    "tags": ["red", "blue"],
}


def doubts(name, old, new, task):
    return Gate(name, old, Kind.EDIT, Task(task)).review(new, deletes_on_purpose=True).doubts


def doubts_about(changes, task):
    settings = copy.deepcopy(SETTINGS)
    for path, value in changes.items():
        *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
        holder = settings
        for step in steps:
            holder = holder[step]
        holder[last] = value
        if value is GONE:
            del holder[last]
    return doubts("s.json", json.dumps(SETTINGS), json.dumps(settings), task)


RIGHT_AND_WRONG = [
    ("Set the cache host to redis", {"cache.host": "redis"}, {"cache.host": "redis", "db.host": "redis"}),
    ("Set cache.host to redis", {"cache.host": "redis"}, {"db.host": "redis"}),
    ("In cache, set the host to db", {"cache.host": "db"}, {"db.host": "db"}),
    ("Set the host to redis in cache.", {"cache.host": "redis"}, {"db.host": "redis"}),
    ("Set every host to redis", {"cache.host": "redis", "db.host": "redis"}, {"version": "redis"}),
    ("Replace localhost with redis", {"cache.host": "redis", "db.host": "redis"}, {"tags.0": "redis"}),
    ("Bump the version to 1.2.4", {"version": "1.2.4"}, {"version": "1.2.4", "dependencies.left": "1.2.4"}),
    ("Bump the version from 1.2.3 to 1.2.4", {"version": "1.2.4"}, {"dependencies.left": "1.2.4"}),
    ("Bump left to 1.3.0", {"dependencies.left": "1.3.0"}, {"dependencies.left": "1.3"}),
    ("Set pool to 13", {"db.pool": 13}, {"db.port": 13}),
    ("Set pool to 13", {"db.pool": 13}, {"db.pool": "13"}),
    ("Set pool to 13", {"db.pool": 13}, {"pool": 13}),
    ("Set pool to 13", {"db.pool": 13}, {"db.pool": 13, "db.port": "5432"}),
    ("Set the database pool size to 13", {"db.pool": 13}, {"db.timeout_ms": 13}),
    ("Set the timeout to 200", {"db.timeout_ms": 200}, {"db.pool": 200}),
    ("Set the cache port to 6379", {"cache.port": 6379}, {"db.port": 6379}),
    ("Set pool to 13 and port to 99", {"db.pool": 13, "db.port": 99}, {"db.pool": 99, "db.port": 13}),
    ("Set pool and port to 7", {"db.pool": 7, "db.port": 7}, {"db.pool": 7, "db.timeout_ms": 7}),
    ("Set the db port to 1 and the cache host to x", {"db.port": 1, "cache.host": "x"}, {"db.port": 1, "db.host": "x"}),
    ("Set debug to true", {"debug": True}, {"debug": "true"}),
    ("Set debug to true", {"debug": True}, {"debug": True, "cache.enabled": False}),
    ("Enable debug and disable the cache", {"debug": True, "cache.enabled": False}, {"debug": "enable"}),
    ("Set the db host to null", {"db.host": None}, {"db.host": "null"}),
    ("Make the port a string", {"db.port": "5432"}, {"db.pool": "5"}),
    ('Set pool to "13"', {"db.pool": "13"}, {"db.port": "13"}),
    ("Set the replicas of web to 3", {"services.0.replicas": 3}, {"services.1.replicas": 3}),
    ("Add retries: 3 to db", {"db.retries": 3}, {"cache.retries": 3}),
    ("Add retries: 3 to db", {"db.retries": 3}, {"db.retries": "3"}),
    ("Add green to the tags", {"tags": ["red", "blue", "green"]}, {"tags": ["red", "blue", "tags green x"]}),
    ("Remove the cache host", {"cache.host": GONE}, {"db.host": GONE}),
    ("Remove the cache host", {"cache.host": GONE}, {"cache": GONE}),
    ("Remove debug and the cache", {"debug": GONE, "cache": GONE}, {"db": GONE}),
    ("Remove red from the tags", {"tags.0": GONE}, {"tags.1": GONE}),
]


@pytest.mark.parametrize(("task", "right", "_"), RIGHT_AND_WRONG)
def test_the_key_and_the_type_that_were_asked_for_raise_no_doubt(task, right, _):
    assert doubts_about(right, task) == []


@pytest.mark.parametrize(("task", "_", "wrong"), RIGHT_AND_WRONG)
def test_another_key_or_type_is_a_doubt(task, _, wrong):
    assert doubts_about(wrong, task)


def test_one_of_two_keys_that_the_task_could_mean_is_a_doubt():
    assert doubts_about({"db.host": "redis"}, "Set the host to redis")


@pytest.mark.parametrize(
    ("name", "old", "task", "right", "wrong"),
    [
        ("a.yml", "debug: false\n", "Set debug to true", "debug: true\n", 'debug: "true"\n'),
        ("a.yml", "version: 1.2\n", "Bump the version to 1.2.1", "version: 1.2.1\n", 'version: "1.2"\n'),
        ("a.toml", "pool = 5\n", "Set pool to 6", "pool = 6\n", 'pool = "6"\n'),
        ("a.properties", "a.x=1\nb.x=1\n", "Set b.x to 2", "a.x=1\nb.x=2\n", "a.x=2\nb.x=1\n"),
        ("a.xml", "<c><x>1</x><y>1</y></c>", "Set y to 2", "<c><x>1</x><y>2</y></c>", "<c><x>2</x><y>1</y></c>"),
        ("a.csv", "tea,1\ncake,2\n", "Set the price of tea to 5", "tea,5\ncake,2\n", "tea,1\ncake,5\n"),
        ("a.yml", "a:\n x: 1\nb:\n x: 1\n", "Rename b.x to y", "a:\n x: 1\nb:\n y: 1\n", "a:\n y: 1\nb:\n x: 1\n"),
    ],
    ids=range(7),
)
def test_every_format_tells_the_right_edit_from_the_wrong_one(name, old, task, right, wrong):
    assert not doubts(name, old, right, task)
    assert doubts(name, old, wrong, task)


def doubts_about_a_correction(old, new, task="Fix typos"):
    return doubts("a.md", f"The tool {old} here, as before.\n", f"The tool {new} here, as before.\n", task)


@pytest.mark.parametrize(
    "pair",
    [
        "is now/is not",
        " secure/insecure",
        " secrue/insecure",
        " likely/unlikely",
        " can/cannot",
        " is/isn't",
        " ever/never",
        " with/without",
        "\n    enabled/disabled",
        " includes/excludes",
        " increases/decreases",
        " blocking/non-blocking",
        " synchronous/asynchronous",
        "\n    installs/reinstalls",
        " is on/is off",
        " password/passwordless",
        " ein/kein",
        " teh valid/the invalid",
    ],
)
def test_a_negation_or_a_prefix_is_no_correction_of_spelling(pair):
    one, other = pair.strip().split("/")
    assert doubts_about_a_correction(one, other)
    assert doubts_about_a_correction(other, one, "Fix typos, and do not touch the links")


@pytest.mark.parametrize(
    "pair",
    [
        "is nto/is not",
        " dont/don't",
        " can not/cannot",
        " nstall/install",
        " unecessary/unnecessary",
        " imput/input",
        " recieve/receive",
        "\n    is is/is",
        " a/an",
        " dissable/disable",
        " independant/independent",
        " reelease/release",
        " adress/address",
    ],
)
def test_a_slip_near_a_negation_or_a_prefix_is_still_a_correction(pair):
    assert not doubts_about_a_correction(*pair.strip().split("/"))


def test_a_negation_that_the_task_spells_out_raises_no_doubt():
    assert not doubts_about_a_correction("secure", "insecure", "Replace secure with insecure")


def test_a_correction_may_not_turn_a_catalogues_message_round():
    assert doubts("locales/en.json", '{"a": "It is now saved"}', '{"a": "It is not saved"}', "Fix typos")


def test_a_key_that_is_named_exactly_wins_over_its_plural():
    assert not doubts("a.yml", "type: a\ntypes: b\n", "type: c\ntypes: b\n", "Set type to c")
