"""What any way of hosting Fitboard must pass."""

from playwright.sync_api import expect

from tests.helpers import houses


def work_and_a_share_outlast_a_restart(visit, serving):
    """`serving` starts a new server with the same address and store."""
    with serving() as url:
        # A file over 1 MB passes through the temporary folder, and Build compiles code.
        sender = visit(url).upload("houses.csv", houses(40_000).to_csv(index=False).encode())
        sender.press("Build the best model").sees("Arithmetic checked")
        score, link = sender.card("rmse").inner_text(), sender.share()
        sender.go("Fit")
    with serving():
        expect(visit(link).card("rmse")).to_have_text(score)
        expect(sender.reload().card("rmse")).to_have_text(score)
        expect(sender.data).to_have_value("houses.csv")
