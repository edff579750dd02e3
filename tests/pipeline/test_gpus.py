import itertools

from bioner.engine.interface import Resources
from tests.support.records import article, pubmed, save
from tests.support.stores import Capitals, InProcess, run


def test_a_worker_whose_tasks_alternate_between_two_gpus_loads_once_on_each(tmp_path, monkeypatch):
    loads, gpus = [], itertools.cycle("01")
    monkeypatch.setattr(InProcess, "task_resources", staticmethod(lambda: Resources(gpu=next(gpus))))
    monkeypatch.setattr(Capitals, "load", lambda self, device, threads: loads.append(device) or self)
    for number in range(1, 5):
        file = save(tmp_path / f"pubmed26n000{number}.xml", pubmed(article(number, "On TNF.")))
        tagged = run(tmp_path / "store", file, annotator=Capitals("on two GPUs"))["annotate"]
        assert (tagged["mentions"], tagged["model_loads"]) == (1, int(number <= 2))
    assert loads == ["cuda:0", "cuda:1"]
