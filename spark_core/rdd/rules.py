def apply_rules(node, tail, planner, settings):
    return node, tail
