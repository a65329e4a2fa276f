"""Keeps an index off network file systems, where SQLite's locks do not hold."""

from pathlib import Path

from vindex.errors import UnavailableError

_NETWORK_KINDS = tuple(
    "nfs cifs smb afp afs 9p ceph lustre webdav davfs "
    "fuse.sshfs fuse.glusterfs fuse.rclone fuse.s3fs fuse.gcsfuse fuse.gvfs".split()
)


def refuse_network(folder: Path) -> None:
    import psutil

    real = folder.resolve()
    mounts = [m for m in psutil.disk_partitions(all=True) if real.is_relative_to(m.mountpoint)]
    mount = max(reversed(mounts), key=lambda m: len(m.mountpoint), default=None)
    is_remote = mount and (
        mount.fstype.startswith(_NETWORK_KINDS) or "remote" in mount.opts.split(",")
    )
    if is_remote or real.drive.startswith("\\\\"):
        raise UnavailableError(
            f"{folder} is on a network file system, where SQLite's locks do not hold and an index "
            "would be corrupted. Keep the index on a local disk; the footage may stay on the "
            "network."
        )
