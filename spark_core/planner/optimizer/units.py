"""A query's units are its main plan and the bodies that it shares. Each is a tree, and rules take one at a time."""

from collections.abc import Callable

from .. import plans as p


def in_each_unit(root: p.Plan, *rules: Callable[[p.Plan], p.Plan]) -> p.Plan:
    """Bodies come before their readers."""
    done: dict[p.Plan, p.Plan] = {}

    def rule(unit: p.Plan) -> p.Plan:
        for own in rules:
            unit = own(unit)
        return unit

    def with_new_bodies(plan: p.Plan) -> p.Plan:
        if not isinstance(plan, p.Shared):
            return plan.map_children(with_new_bodies)
        if plan.body not in done:
            done[plan.body] = rule(with_new_bodies(plan.body))
        return plan if done[plan.body] is plan.body else plan.but(body=done[plan.body])

    return rule(with_new_bodies(root))
