"""What runs inside a task: a source, the operators that its rows stream through, and a sink."""
