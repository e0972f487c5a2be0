import pytest

pytest.register_assert_rewrite("tests.editor.client")

collect_ignore = ["real"]  # They need the editors and a browser: run scripts/test-editors.
