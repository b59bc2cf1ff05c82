from concurrent.futures import ThreadPoolExecutor

from autovane_router.sidecar import logs
from autovane_router.sidecar.logs import Log, LogTail


def test_a_tail_misses_nothing_across_rotations_and_old_files_go(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "ROTATE_AT_BYTES", 300)
    path = tmp_path / "logs" / "router.log"
    tail, seen = LogTail(path), []
    assert tail.read() == []
    with ThreadPoolExecutor(1) as writer:
        log = Log(path, writer, "s3cret")
        for number in range(60):
            log.write("engine", f"s3cret {number}")
            writer.submit(int).result()
            if number % 3 == 2:
                seen += tail.read()
    assert [line.partition("[engine] ")[2] for line in seen] == [f"[token] {n}" for n in range(60)]
    assert {file.name for file in path.parent.iterdir()} == {
        "router.log",
        "router.log.1",
        "router.log.2",
    }


def test_a_tail_starts_near_the_end_and_waits_for_whole_lines(tmp_path):
    path = tmp_path / "router.log"
    path.write_bytes(b"".join(b"line %d\r\n" % n for n in range(200_000)) + b"unfini")
    tail = LogTail(path)
    lines = tail.read()
    assert 1000 < len(lines) < 50_000
    assert lines == [f"line {n}" for n in range(200_000 - len(lines), 200_000)]
    with path.open("ab") as file:
        file.write(b"shed \xff\n")
    assert tail.read() == ["unfinished \ufffd"]
    path.write_text("cleared\n")
    assert tail.read() == ["cleared"]
