from playwright.sync_api import expect

from tests.world import code

MARKUP = '"></pre><img src=x onerror="document.title=1"><script>document.title=1</script>'


def test_the_page_stands_alone_in_light_and_dark_and_shows_markup_as_text(repo, agent, page):
    agent.send("prompt", prompt=MARKUP)
    agent.write("<b>/new.py", ["\n", f"{MARKUP}\n", "\n"])
    repo.insert("<b>/new.py", 3, code())
    repo.commit()
    file = repo.root.parent / "report.html"
    repo.coedit("report", "-o", str(file), "--prompts")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())

    details = page.locator("details", has_text="<b>/new.py")
    expect(details.locator(".code")).to_be_hidden()
    details.locator("summary").click()
    numbers, text = details.locator(".code .agent pre").all()
    assert (numbers.text_content(), text.text_content()) == ("1\n2\n3", f"\n{MARKUP}\n")
    assert MARKUP in details.locator(".code .agent").get_attribute("title")
    expect(details.locator(".code b")).to_have_text(["agent", "human"])
    expect(page.locator("img, script")).to_have_count(0)
    assert requests == [file.as_uri()]

    for scheme, colour in {"light": "rgb(255, 255, 255)", "dark": "rgb(22, 24, 29)"}.items():
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", colour)
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
