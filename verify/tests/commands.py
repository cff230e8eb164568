"""Runs the command line in this process."""

from click.testing import CliRunner

from kummergen.cli import main


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def output(*words):
    result = run(*words)
    assert result.exit_code == 0, result.output
    return result.stdout


def refusal(*words, status=2):
    result = run(*words)
    assert result.exit_code == status, result.output
    return result.stderr
