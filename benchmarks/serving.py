"""`serve` under 16 clients and a stream of corrections, beside `translate` on the same lines; and one `add`.

    python benchmarks/serving.py MODEL --source FILE --reference FILE --work FOLDER

The model is copied. The clients run on the same cores as the server, and send one line in each request.
"""

import argparse
import asyncio
import json
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import psutil
from measuring import MOSES_EXT, print_heading, print_row, run

import moses_ext

CLIENTS, ROUNDS, KEY = 16, 4, "benchmark"
SECONDS_BETWEEN_CORRECTIONS = 0.5


class Client:
    """Plain HTTP on one connection, so that the clients take little of the cores."""

    def __init__(self, streams: tuple[asyncio.StreamReader, asyncio.StreamWriter], languages: dict[str, str]) -> None:
        (self.reader, self.writer), self.languages = streams, languages

    async def post(self, path: str, **fields: str) -> dict[str, str]:
        body = json.dumps(self.languages | fields).encode()
        head = (
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        )
        self.writer.write(f"{head}\r\n\r\n".encode() + body)
        reply = (await self.reader.readuntil(b"\r\n\r\n")).decode()
        content = await self.reader.readexactly(int(re.findall(r"content-length: (\d+)", reply)[0]))
        if not reply.startswith("HTTP/1.1 200"):
            raise SystemExit(f"A request failed: {reply} {content.decode()}")
        return json.loads(content)


async def one_round(
    port: int, languages: dict[str, str], lines: Sequence[str], fixes: Iterator[tuple[str, str]]
) -> list[float]:
    """Returns the seconds from sending each correction to getting it back as a translation."""
    corrector, *clients = [
        Client(await asyncio.open_connection("127.0.0.1", port), languages) for _ in range(CLIENTS + 1)
    ]
    remaining = iter(lines)

    async def ask(client: Client) -> None:
        for line in remaining:
            await client.post("/translate", q=line)

    asking, delays = asyncio.gather(*map(ask, clients)), []
    while not asking.done():
        (source, target), started = next(fixes), time.perf_counter()
        await corrector.post("/suggest", q=source, s=target, api_key=KEY)
        if (await corrector.post("/translate", q=source))["translatedText"] != target:
            raise SystemExit(f"The correction of {source!r} did not win.")
        delays.append(time.perf_counter() - started)
        await asyncio.wait([asking], timeout=SECONDS_BETWEEN_CORRECTIONS)
    await asking
    for client in (corrector, *clients):
        client.writer.close()
    return delays


def own_megabytes(server: psutil.Process) -> float:
    """With its workers, and without mapped files."""
    memories = [process.memory_info() for process in (server, *server.children(recursive=True))]
    return sum(memory.rss - getattr(memory, "shared", 0) for memory in memories) / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--reference", type=Path, required=True, help="The last fifth of the pairs are corrections.")
    parser.add_argument("--work", type=Path, required=True)
    arguments = parser.parse_args()
    work = arguments.work.absolute()
    model = moses_ext.Model(arguments.model).copy_to(work / "model")
    sources, targets = (path.read_text().splitlines() for path in (arguments.source, arguments.reference))
    asked = len(sources) * 4 // 5
    lines, pairs = sources[:asked], list(zip(sources[asked:], targets[asked:], strict=True))
    for name, texts in {"lines": lines, "one": pairs[0][:1], "its-translation": pairs[0][1:]}.items():
        (work / name).write_text("".join(f"{text}\n" for text in texts))

    time.sleep(3)  # a model is checked anew until its files are some seconds old
    run(work, *MOSES_EXT, "translate", "model", stdin=work / "one")
    print("One `add`:", run(work, *MOSES_EXT, "add", "model", "--src", "one", "--tgt", "its-translation"))

    command = [*MOSES_EXT, "serve", str(model.folder), "--port", "0", "--api-key", KEY]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            port = int(next(line for line in server.stderr if "http://" in line).rpartition(":")[2])
            languages, fixes = (
                {"source": model.src_lang, "target": model.tgt_lang},
                (pairs[n % len(pairs)] for n in count()),
            )
            print_heading(
                "round", "lines a second", "share of translate's", "corrections", "slowest, s", "own memory, MB"
            )
            for number in range(1, ROUNDS + 1):
                # A machine's speed drifts, so `translate` runs in every round too. Its start-up does not count.
                whole, start_up = (
                    run(work, *MOSES_EXT, "translate", "model", stdin=work / n) for n in ("lines", "one")
                )
                alone = asked / (whole.seconds - start_up.seconds)
                started = time.perf_counter()
                delays = asyncio.run(one_round(port, languages, lines, fixes))
                speed = asked / (time.perf_counter() - started)
                own = own_megabytes(psutil.Process(server.pid))
                print_row(
                    number, f"{speed:.0f}", f"{speed / alone:.0%}", len(delays), f"{max(delays):.2f}", f"{own:.0f}"
                )
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
