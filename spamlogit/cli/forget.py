"""`spamlogit forget`."""

from spamlogit.cli import flags
from spamlogit.cli.common import WithJournal
from spamlogit.cli.teaching import check_one_source, file_to_teach, print_outcome
from spamlogit.cli.unlabelled import UnlabelledInput, UnlabelledOptions

EXAMPLES = """
spamlogit forget "Your code is 482913"
spamlogit forget --mail < taught-by-mistake.eml
"""


def command(
    *,
    unlabelled: UnlabelledOptions,
    ids: flags.Ids = None,
    origin: flags.Origin = None,
    common: WithJournal,
    by: flags.By = None,
    user: flags.User = None,
    output_format: flags.ReportFormat = "table",
) -> None:
    """Remove the lessons about these messages."""
    from spamlogit.service.filter import Filter

    source = UnlabelledInput(unlabelled)
    with Filter(file_to_teach(common, origin, may_start=False), common.journal_path) as spam_filter:
        spam_filter.check_can_learn()
        check_one_source(source, ids)
        given = spam_filter.messages_of(ids) if ids else source.to_teach(common, spam_filter.model)
        outcome = spam_filter.forget_all(given, by=by, user=user)
    print_outcome(common.model_path, spam_filter.model, outcome, output_format, user=user)
