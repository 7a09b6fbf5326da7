import logging
import re

from memoryportal.server.logs import DiscreetFormatter


def test_a_traceback_shows_where_but_quotes_no_data():
    text = "".join(["private", "words"])
    try:
        try:
            int(text)
        except ValueError as cause:
            raise ImportError("no such module") from cause
    except ImportError as error:
        record = logging.makeLogRecord({"exc_info": (ImportError, error, error.__traceback__)})
    assert text in logging.Formatter().format(record)
    line = DiscreetFormatter().format(record)
    assert text not in line
    # Python 3.13 underlines the call.
    assert re.search(r"int\(text\)\n( +[~^]+\n)?ValueError", line)
    assert "ImportError: no such module" in line
