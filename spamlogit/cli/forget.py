"""`spamlogit forget`."""

from spamlogit.cli import flags
from spamlogit.cli.common import Common
from spamlogit.cli.teaching import Pupil
from spamlogit.cli.unlabelled import UnlabelledInput

EXAMPLES = """
spamlogit forget "Your code is 482913"
spamlogit forget --mail < taught-by-mistake.eml
"""


def command(
    texts: flags.Texts = None,
    path: flags.Input = None,
    whole: flags.Whole = False,
    mail: flags.Mail = False,
    text_column: flags.TextColumn = None,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = "utf-8",
    origin: flags.Origin = None,
    model: flags.Model = None,
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    quiet: flags.Quiet = False,
    output_format: flags.ReportFormat = "table",
) -> None:
    """Take back what `learn` taught about these messages."""
    common = Common(model, quiet)
    source = UnlabelledInput(
        texts=texts,
        path=path,
        whole=whole,
        mail=mail,
        text_column=text_column,
        sheet=sheet,
        encoding=encoding,
    )
    pupil = Pupil(common, origin, may_start=False)
    messages = source.all_texts(common, pupil.model)
    pupil.teach(lambda model: model.forget(messages), output_format)
