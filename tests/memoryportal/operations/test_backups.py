import json
import stat
import zipfile
from contextlib import closing

import pytest

from facts.mirrors.processes import locked
from memoryportal.operations.backups import archive, saving
from policies.errors import Refusal
from tests.hosted import set_up_shop
from tests.memoryportal.operations.test_worker import sql
from tests.memoryportal.operations.writers import FACTS, UNLIMITED, Writers, audited_facts
from tests.portal import wait_for
from tests.shop import VERSION_FACT, succeeded

WEB = ["--only", "web"]


def failure(portal, *arguments):
    done = portal.run("manage", *map(str, arguments))
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr


def members(file):
    with zipfile.ZipFile(file) as backup:
        return {name: backup.read(name) for name in backup.namelist()}


def write(file, contents):
    with zipfile.ZipFile(file, "w") as backup:
        for name, content in contents.items():
            backup.writestr(name, content)
    return file


def test_a_backup_under_load_restores_whole(make_portal, new_database, model_folder, tmp_path):
    env = new_database() | UNLIMITED | {"MEMORYPORTAL_EMBEDDING_MODEL": str(model_folder)}
    portal, file = make_portal(env=env, arguments=WEB).start(), tmp_path / "portal.backup"
    hosted = set_up_shop(portal, tmp_path / "shop")
    admin_token, agent_token = hosted.token("admin"), hosted.token()
    with Writers(hosted, deleting=False) as writers:
        writers.store_more(20)
        before = dict(writers.stored)
        portal.manage("backup", str(file))
        writers.store_more(8)
    assert not writers.refused()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "is running" in failure(portal, "restore", file)

    restored = make_portal(migrated=False, env=new_database(), arguments=WEB)
    assert "chain is sound" in restored.manage("restore", str(file))
    assert "never overwrites" in failure(restored, "restore", file)
    admin, agent = restored.start().api(admin_token), restored.api(agent_token)
    succeeded(admin.post("/repos/acme/shop/sync"))
    facts = audited_facts(admin)
    assert before.items() <= facts.items() < writers.stored.items()
    # Known as a repeat only under the same secret key.
    again = {**VERSION_FACT, "fact": next(iter(before.values()))}
    assert succeeded(agent.post(FACTS, json=again))["outcome"] == "reinforced"
    assert hosted.store(agent, **VERSION_FACT)["id"] > max(facts)


def test_every_row_survives_a_move_from_sqlite_to_postgresql(make_portal, postgres, tmp_path):
    demo = make_portal(migrated=False, arguments=["--demo", *WEB]).start()
    demo.kill()
    demo.env["MEMORYPORTAL_HOME"] += "/demo"
    first, second = tmp_path / "first", tmp_path / "second"
    demo.manage("backup", str(first))
    moved = make_portal(migrated=False, env=postgres.new_database())
    moved.manage("restore", str(first))
    moved.manage("backup", str(second))

    with closing(zipfile.ZipFile(first)) as old, archive.open_backup(second) as (new, manifest):
        assert manifest.tables["facts_memory"].rows > 5
        for name in manifest.tables.keys() - {"audit_head", "facts_mirror"}:
            rows, now = list(archive.read_rows(old, name)), list(archive.read_rows(new, name))
            assert now[: len(rows)] == rows if name.startswith("audit_") else now == rows, name

    contents = members(first)
    events = "tables/audit_event.jsonl"
    edited = contents | {events: contents[events].replace(b"org.create", b"org.delete", 1)}
    refused = failure(make_portal(), "restore", write(tmp_path / "edited", edited))
    assert "Restored, but the audit chain is broken" in refused
    other_key = make_portal(env={"MEMORYPORTAL_SECRET_KEY": "another"})
    assert "not the key" in failure(other_key, "restore", first)
    assert "exists" in failure(demo, "backup", first)


def test_an_old_backup_is_restored_with_a_week_of_grace(make_portal, tmp_path):
    portal, file = make_portal(arguments=WEB).start(), tmp_path / "portal.backup"
    hosted = set_up_shop(portal, tmp_path / "shop")
    old, _ = (hosted.store(hosted.agent(), **fact)["id"] for fact in ({}, VERSION_FACT))
    sql(
        portal,
        f"UPDATE facts_memory SET last_used_at = datetime('now', '-30 days') WHERE id = {old}",
    )
    portal.manage("backup", str(file))
    unused = "SELECT round(julianday() - julianday(last_used_at)) FROM facts_memory ORDER BY id"
    events = "SELECT count(*) FROM audit_event WHERE action = 'memory.grace'"

    for flags, days, event_count in (((), 21, 1), (("--no-grace",), 30, 0)):
        restored = make_portal(migrated=False)
        assert "Overdue: 1 fact." in restored.manage("restore", str(file), *flags)
        assert (sql(restored, unused), sql(restored, events)) == ([(days,), (0,)], [(event_count,)])
        assert ("1 facts" in restored.manage("expire")) == bool(flags)


def test_a_backup_removes_what_a_dead_one_left_and_nothing_else(tmp_path):
    names = {"dead1234": "snapshot.sqlite3", "running1": "draft", "personal": "notes.txt"}
    for name, file in names.items():
        (tmp_path / f".backup-{name}").mkdir()
        (tmp_path / f".backup-{name}" / file).touch()
    with locked(tmp_path / ".backup-running1" / "lock", 0):
        saving._remove_leftovers(tmp_path)
    assert {one.name for one in tmp_path.iterdir()} == {".backup-running1", ".backup-personal"}


def test_a_killed_backup_leaves_no_copy(make_portal, tmp_path):
    portal = make_portal()
    portal.add_user("ada")
    killed = (
        "import os, pathlib; from memoryportal.operations.backups import saving\n"
        "saving._write = lambda *_: os.kill(os.getpid(), 9)\n"
        f"saving.back_up(pathlib.Path({str(tmp_path / 'file')!r}))"
    )
    assert portal.run("manage", "shell", "-c", killed).returncode == -9
    wait_for(lambda: not any(tmp_path.iterdir()), "the copy to go", 30)


MANIFEST = {
    "format": archive.FORMAT,
    "version": archive.VERSION,
    "release": "0.1.0",
    "made_at": "2026-01-01T00:00:00+00:00",
    "secret_key": "key",
    "migrations": [],
    "tables": {"some": {"columns": ["id"], "rows": 2, "last_id": 2}},
}


def small_backup(file, rows="[1111]\n[2222]\n", **changes):
    contents = {"tables/some.jsonl": rows, archive.MANIFEST: json.dumps(MANIFEST | changes)}
    return write(file, contents)


@pytest.mark.parametrize(
    ("damage", "advice"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-40]), "is damaged"),
        (lambda file: file.write_bytes(file.read_bytes().replace(b"1111", b"1011")), "is damaged"),
        (lambda file: file.write_text("SQLite format 3"), "is damaged"),
        (lambda file: write(file, {"photo.png": ""}), "was not written by"),
        (lambda file: small_backup(file, rows="[1111]\n"), "some is incomplete"),
        (lambda file: small_backup(file, version=2), "newer format"),
        (lambda file: file.unlink(), "No such file"),
    ],
)
def test_a_damaged_file_is_named_before_anything_is_restored(tmp_path, damage, advice):
    file = small_backup(tmp_path / "backup")
    with archive.open_backup(file) as (_, manifest):
        assert manifest.secret_key == "key"
    damage(file)
    with pytest.raises(Refusal, match=advice), archive.open_backup(file):
        pass
