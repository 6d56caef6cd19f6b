"""`spark-core cluster`: what Spark's standalone scripts do, on Ray."""

import argparse

from spark_core.cluster.ray import require_ray
from spark_core.errors import PySparkRuntimeError
from spark_core.settings import parse_size


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="spark-core cluster", description="Runs a Ray cluster for spark-core.")
    commands = parser.add_subparsers(dest="command", required=True)
    start = commands.add_parser("start", help="start a head node on this machine")
    start.add_argument("--port", type=int, default=6379)
    join = commands.add_parser("join", help="add this machine to a cluster")
    join.add_argument("head", metavar="HOST:PORT")
    for command, default in (
        (start, "127.0.0.1, which no other node can join"),
        (join, "the one that leads to the head"),
    ):
        command.add_argument("--host", help=f"this machine's address to listen on; by default {default}")
        command.add_argument("--cores", type=int, help="the cores for executors; by default all")
        command.add_argument("--memory", type=lambda text: parse_size(text, "m"), help="the memory for executors")
        command.epilog = "Words after -- go to `ray start`."
    status = commands.add_parser("status", help="list the nodes, and their free cores")
    status.add_argument("--master", default="ray")
    commands.add_parser("stop", help="end the nodes that start and join have started on this machine")
    return parser


def main(words: list[str]) -> int:
    end = words.index("--") if "--" in words else len(words)
    arguments, options = _parser().parse_args(words[:end]), words[end + 1 :]
    require_ray()
    from spark_core.cluster.ray import machines, safety

    if arguments.command == "status":
        _print_status(arguments.master)
        return 0
    if arguments.command == "stop":
        print(f"Nodes stopped: {machines.stop_nodes()}")
        return 0
    sizes = {"--num-cpus": arguments.cores, "--memory": arguments.memory}
    options += [f"{flag}={value}" for flag, value in sizes.items() if value is not None]
    if arguments.command == "join":
        machines.start_node(arguments.host, arguments.head, options)
        print(f"Joined the cluster at {arguments.head}.")
        return 0
    machines.start_node(arguments.host, None, [f"--port={arguments.port}", *options])
    address = f"{arguments.host or '127.0.0.1'}:{arguments.port}"
    print(f"The head is at {address}. Programs on this machine reach it with the master `ray`.")
    if not safety.is_loopback(arguments.host or "127.0.0.1"):
        print(f"On other machines, copy {safety.token_path()} and run: spark-core cluster join {address}")
    return 0


def _print_status(master: str) -> None:
    import ray

    from spark_core.cluster.ray.connecting import Connection, address_of

    if address_of(master) is None:
        raise PySparkRuntimeError("No cluster is running here.")
    connection = Connection(master)
    try:
        nodes, total, free = ray.nodes(), ray.cluster_resources(), ray.available_resources()
    finally:
        connection.close()
    print(f"Head {connection.address}: {free.get('CPU', 0):g} of {total.get('CPU', 0):g} cores are free")
    for node in sorted(nodes, key=lambda own: own["NodeManagerAddress"]):
        has = node["Resources"]
        size = f"{has.get('CPU', 0):g} cores, {has.get('memory', 0) / 2**30:.1f} GB" if node["Alive"] else "lost"
        print(f"{node['NodeManagerAddress']:<16} {node['NodeManagerHostname']:<24} {size}")
