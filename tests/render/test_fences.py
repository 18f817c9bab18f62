import pytest

from aiwg_omp.system.fences import fences, without_fences


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a\n```sh\nx\n```\nb", "a\n\nb"),
        ("a\r\n~~~\r\nx\r\n~~~\r\nb", "a\r\n\nb"),
        ("````md\n```\nx\n```\n````\nb", "\nb"),
        ("```\nx\n~~~\n```js\ny\n```\nb", "\nb"),
        ("```\n    ```\nx\n```\nb", "\nb"),
        ("1. ```sh\n   x\n   ```\nb", "\nb"),
        ("> ```\n> x\n> ```\nb", "\nb"),
        ("```x``` is a span\nb", "```x``` is a span\nb"),
        ("a\n```\nnever closed\n", "a\n"),
    ],
)
def test_only_fenced_code_is_taken_out(text, left):
    assert without_fences(text) == left


def test_a_fence_tells_its_language_its_code_and_whether_it_closes():
    text = "```sh\nx\n```\n~~~\ny\n"
    found = [(f.info, text[f.code_start : f.code_end], f.closed) for f in fences(text)]
    assert found == [("sh", "x\n", True), ("", "y\n", False)]
