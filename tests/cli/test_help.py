"""`offhand --help`."""

from support.product import offhand

from offhand.cli import commands


def test_daily_commands_come_first_and_rare_ones_apart():
    daily, rare = offhand("--help").stdout.split("set-up, plans and upkeep:")
    assert "  implement  have a cheap worker change code\n" in daily
    assert "  cooldown " not in daily
    assert "  cooldown " in rare


def test_every_command_is_in_a_group():
    assert commands.build_parser()._subparsers._group_actions[0].choices.keys() == commands.MODULES.keys()


def test_a_mistyped_command_gets_the_list():
    done = offhand("savigns")
    assert done.returncode == 1
    assert "savings" in done.stderr
