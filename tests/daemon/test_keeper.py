import threading

from coedit.daemon.keeper import Keeper
from tests.world import wait_for


def test_long_work_gives_the_lock_back_to_the_thread_that_lent_it(repo, tmp_path):
    repo.coedit("daemon", "stop")
    keeper, order, lending = Keeper(repo.location, str(tmp_path)), [], threading.Event()

    def event():
        with keeper.locked():
            lending.set()
            while not order:
                keeper.wait(0.01)
            order.append("event")

    thread = threading.Thread(target=event)
    thread.start()
    lending.wait()
    with keeper.locked():
        order.append("long work")
        wait_for(lambda: keeper.breathe() or "event" in order)
        order.append("done")
    thread.join()
    keeper.store.db.close()
    assert order == ["long work", "event", "done"]
