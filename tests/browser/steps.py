"""What several browser tests do."""

LAPTOP, TABLET = {"width": 1366, "height": 800}, {"width": 768, "height": 1024}


def as_file(name, content):
    return {"name": name, "mimeType": "text/csv", "buffer": content}


def upload(page, name, content):
    page.goto("/datasets/upload/")
    page.get_by_label("Files", exact=True).set_input_files(as_file(name, content))
    page.get_by_role("button", name="Upload", exact=True).click()


def tick(page, group, name):
    page.get_by_role("group", name=group).get_by_label(name).check()


def choose_task(page, title):
    page.get_by_label(title).check()
    page.get_by_role("heading", name=title).wait_for()
