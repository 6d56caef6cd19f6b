import pickle

import pytest

from spark_core import errors


@pytest.mark.parametrize("name", errors.__all__)
def test_errors_survive_pickling(name):
    error = getattr(errors, name)("went wrong", "SOME_CONDITION", {"path": "/a"})
    error.add_note("a note")
    copy = pickle.loads(pickle.dumps(error))
    assert type(copy) is type(error)
    assert str(copy) == copy.getMessage() == "[SOME_CONDITION] went wrong"
    assert copy.getCondition() == copy.getErrorClass() == "SOME_CONDITION"
    assert copy.getMessageParameters() == {"path": "/a"}
    assert copy.__notes__ == ["a note"]


@pytest.mark.parametrize(
    ("ours", "caught_by"),
    [
        (errors.PathNotFound, FileNotFoundError),
        (errors.OutputExists, FileExistsError),
        (errors.PySparkPicklingError, pickle.PicklingError),
        (errors.JobCancelled, errors.JobFailed),
        (errors.JobFailed, errors.PythonException),
    ],
)
def test_familiar_handlers_catch(ours, caught_by):
    with pytest.raises(caught_by, match=r"^why$"):
        raise ours("why")
