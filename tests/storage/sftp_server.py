"""An SFTP server on loopback, which serves one folder and can be made to fail."""

import asyncio
import contextlib
import os
import threading

import asyncssh

PASSWORD = "made-up-password"


class Server:
    """`fault(operation, path)` runs before each request. It may raise, or call `hang_up`."""

    def __init__(self, folder):
        self.folder, self.files, self.connections = folder, folder / "files", []
        self.files.mkdir()
        self.key = asyncssh.generate_private_key("ssh-ed25519")
        self.reset()

    def reset(self):
        self.fault, self.bytes_read, self.is_down = lambda operation, path: None, 0, False

    def hang_up(self):
        for connection in self.connections:
            self.loop.call_soon_threadsafe(connection.abort)

    async def listen(self):
        server, self.loop = self, asyncio.get_running_loop()

        class Login(asyncssh.SSHServer):
            def connection_made(self, connection):
                server.connections.append(connection)
                if server.is_down:
                    connection.abort()

            def password_auth_supported(self):
                return True

            def validate_password(self, username, password):
                return (username, password) == ("editor", PASSWORD)

        class Files(asyncssh.SFTPServer):
            def __init__(self, channel):
                super().__init__(channel, chroot=os.fsencode(server.files))

            async def scandir(self, path):
                async for name in super().scandir(path):
                    server.fault("list", os.fsdecode(os.path.join(path, name.filename)))
                    await asyncio.sleep(0)
                    yield name

            def stat(self, path):
                server.fault("stat", os.fsdecode(path))
                return super().stat(path)

            def read(self, file, offset, size):
                server.fault("read", os.fsdecode(file.name))
                server.bytes_read += len(data := super().read(file, offset, size))
                return data

        self.listener = await asyncssh.listen(
            "127.0.0.1", 0, server_host_keys=[self.key], server_factory=Login, sftp_factory=Files
        )
        port, known_hosts = self.listener.get_port(), self.folder / "known_hosts"
        known_hosts.write_text(f"[127.0.0.1]:{port} {self.key.export_public_key().decode()}")
        self.address = f"sftp://editor@127.0.0.1:{port}"
        # These are fsspec's settings for sftp://. They keep the user's own ~/.ssh out of it.
        self.settings = dict.fromkeys(("client_keys", "agent_path", "config"))
        self.settings |= {"password": PASSWORD, "known_hosts": str(known_hosts)}

    async def close(self):
        self.listener.close()
        self.hang_up()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        await asyncio.gather(*tasks, return_exceptions=True)

    def url(self, path):
        return f"{self.address}/{path.relative_to(self.files)}"


@contextlib.contextmanager
def running_server(folder):
    loop, server = asyncio.new_event_loop(), Server(folder)
    loop.run_until_complete(server.listen())
    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
    try:
        yield server
    finally:
        asyncio.run_coroutine_threadsafe(server.close(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
