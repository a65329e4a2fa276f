"""Works the page's player as an editor does, and sees what is really on the screen."""

import io
import uuid

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.support import numbered


class Editor:
    def __init__(self, page, client):
        self.page, self.client = page, client
        self.dialog = page.locator("#player")
        self.position = self.dialog.get_by_label("Timecode")
        self.start, self.end = (page.locator(f"[data-point={edge}]") for edge in ("in", "out"))
        self.reason = self.dialog.get_by_role("alert")

    def collect(self, *spans):
        made = self.client.post("/api/collections", json={"name": str(uuid.uuid4())}).json()
        self.collection = made["id"]
        selects = [{"asset_id": a, "start": s, "end": e, "exact": False} for a, s, e in spans]
        address = f"/api/collections/{self.collection}/selects"
        self.client.post(address, json={"selects": selects}).raise_for_status()
        self.page.goto(f"{self.client.base_url}?view=collections&id={self.collection}")

    def open(self, *spans):
        """The first of these, once it has played through."""
        if spans:
            self.collect(*spans)
        self.page.locator(".selects .open").first.click()
        self.rest()

    def rest(self):
        at_rest = "#player:has(.screen[aria-busy=false]) [aria-label=Play]"
        expect(self.page.locator(at_rest)).to_be_visible()

    def button(self, name):
        return self.dialog.get_by_role("button", name=name, exact=True)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def go_to(self, timecode):
        self.position.fill(timecode)
        self.press("Enter")
        self.rest()

    def seen(self):
        """The number of the frame on screen."""
        box = self.page.locator("video").bounding_box()
        width = min(box["width"], box["height"] * numbered.WIDTH / numbered.HEIGHT)
        middle = {"x": box["x"] + (box["width"] - width) / 2, "y": box["y"] + box["height"] / 4}
        row = self.page.screenshot(clip=middle | {"width": width, "height": 1})
        return numbered.number_in(np.array(Image.open(io.BytesIO(row)).convert("L"))[0])

    def save(self):
        self.press("s")
        expect(self.dialog).to_have_count(0)
        return self.client.get(f"/api/collections/{self.collection}").json()["selects"][0]

    def export(self, kind):
        order = {"collection": self.collection, "format": kind}
        return self.client.post("/api/exports", json=order).raise_for_status()
