"""Whether a deployed guard holds the config's policy, after others have touched the file."""

import pytest

from aiwg_omp.bridge.policy import Policy, is_in_force, parse_policy, render_guard

SECTION = {
    "alwaysDeny": {"bash": ["git push", 'echo "a: b"'], "todo": "it's \U0001f600 },"},
    "alwaysConfirm": {"write": ".env"},
}
POLICY = parse_policy(SECTION, "aiwg.yml")
GUARD = render_guard(POLICY).decode()
# As prettier leaves it with single quotes, tabs, no semicolons and a narrow page.
FORMATTED = r"""export const POLICY: Policy = {
	alwaysDeny: [
		{ tool: 'bash', pattern: 'git push' },
		{ tool: 'bash', pattern: 'echo "a: b"' },
		{
			tool: 'todo',
			pattern:
				"it's \ud83d\ude00 },",
		},
	],
	alwaysConfirm: [{ tool: 'write', pattern: '.env' }],
}

export default function aiwgGuard(
	pi: ExtensionAPI,
): void {
	enforce(pi, POLICY)
}
"""


@pytest.mark.parametrize("text", [GUARD, FORMATTED, FORMATTED.replace("\n", "\r\n")])
def test_a_formatter_leaves_the_policy_in_force_but_a_new_rule_is_not(text):
    assert is_in_force(POLICY, text.encode())
    assert is_in_force(POLICY._replace(deny=POLICY.deny[::-1]), text.encode())
    assert not is_in_force(POLICY._replace(deny=POLICY.deny + POLICY.confirm), text.encode())
    assert not is_in_force(Policy(POLICY.confirm, POLICY.deny), text.encode())
    assert not is_in_force(Policy(), text.encode())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (GUARD, ""),
        (GUARD, GUARD + GUARD),
        ('"git push"', '"git  push"'),
        ('"git push"', '"git push" + suffix'),
        ('{"tool": "write"', '// {"tool": "write"'),
        ("  enforce(pi, POLICY);", "  // enforce(pi, POLICY);"),
        ("  enforce(pi, POLICY);", "  POLICY.alwaysDeny.pop();\n  enforce(pi, POLICY);"),
        ("  alwaysConfirm:", "<<<<<<< ours\n  alwaysConfirm:"),
    ],
    ids=lambda text: text[:20],
)
def test_any_other_change_to_the_rules_means_not_in_force(old, new):
    assert not is_in_force(POLICY, GUARD.replace(old, new).encode())
