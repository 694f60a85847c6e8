"""One Lightning module, on either library's metrics. Run as a script, this is one of two ranks."""

import json
import os
import sys
import warnings
from pathlib import Path

import lightning
import torch
import torchmetrics
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy
from torch.utils.data import DataLoader, Subset, TensorDataset

import fastroc.integrations.torchmetrics

LIBRARIES = {"ours": fastroc.integrations.torchmetrics, "theirs": torchmetrics}
MOST_EPOCHS = 30
QUIET = {
    "logger": False,
    "enable_progress_bar": False,
    "enable_model_summary": False,
    "accelerator": "cpu",
}


def rows(n, seed):
    generator = torch.Generator().manual_seed(seed)
    labels = torch.arange(n) % 3
    return TensorDataset(torch.randn(n, 3, generator=generator) + torch.eye(3)[labels], labels)


TRAIN, VALID = rows(180, 0), rows(101, 1)


class Model(lightning.LightningModule):
    def __init__(self, library, persistent=False):
        super().__init__()
        torch.manual_seed(0)
        self.layer, self.steps, self.epochs = torch.nn.Linear(3, 3), [], []
        self.train_auc, self.ever = library.AUROC(task="binary"), library.AUROC(task="binary")
        self.ever.persistent(persistent)
        self.val_first = library.classification.BinaryAUROC()
        self.val_curve = library.classification.BinaryROC()
        self.val_auc = library.AUROC(task="multiclass", num_classes=3)
        self.more = torchmetrics.MetricCollection(
            [library.AveragePrecision("multiclass", num_classes=3)], prefix="val_"
        )

    def training_step(self, batch, index):
        features, labels = batch
        logits = self.layer(features)
        self.steps.append(float(self.train_auc(logits[:, 0], labels == 0)))
        self.ever.update(logits[:, 0], labels == 0)
        self.log("train_auc", self.train_auc, on_step=True, on_epoch=True)
        return torch.nn.functional.cross_entropy(logits, labels)

    def validation_step(self, batch, index):
        features, labels = batch
        self.val_auc.update(self.layer(features), labels)
        self.more.update(self.layer(features), labels)
        self.log_dict({"val_auc": self.val_auc, **self.more}, batch_size=len(labels))
        for metric in self.val_first, self.val_curve:
            metric.update(self.layer(features)[:, 0].sigmoid(), labels == 0)
        self.log("val_first", self.val_first, batch_size=len(labels))

    def on_validation_epoch_end(self):
        fpr, tpr, thresholds = self.val_curve.compute()
        self.val_curve.reset()
        self.log_dict({"val_area": torch.trapezoid(tpr, fpr), "val_lowest": thresholds[-1]})

    def on_train_epoch_end(self):
        self.epochs.append(
            {name: float(value) for name, value in self.trainer.callback_metrics.items()}
        )

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


def fit(library, folder, epochs=MOST_EPOCHS, persistent=False, resume=None, **options):
    model = Model(library, persistent)
    callbacks = [
        EarlyStopping("val_auc", mode="max", min_delta=0.02, patience=2),
        ModelCheckpoint(folder, monitor="val_auc", mode="max", save_last=True),
    ]
    trainer = lightning.Trainer(max_epochs=epochs, callbacks=callbacks, **QUIET, **options)
    trainer.fit(model, DataLoader(TRAIN, 45), DataLoader(VALID, 20), ckpt_path=resume)
    return model


class Launched(LightningEnvironment):
    """The test starts both ranks itself."""

    creates_processes_externally = True


def on_two_ranks():
    return {
        "devices": 2,
        "strategy": DDPStrategy(cluster_environment=Launched(), process_group_backend="gloo"),
    }


def validated(batches, **options):
    trainer = lightning.Trainer(enable_checkpointing=False, **QUIET, **options)
    return trainer.validate(Model(LIBRARIES["ours"]), batches, verbose=False)[0]


def main(folder, rank):
    warnings.simplefilter("ignore")
    found = {"alone": validated(DataLoader(VALID, 20))}
    # A file for the meeting and loopback for the data, so nothing listens on another address.
    os.environ |= {
        "LOCAL_RANK": str(rank),
        "GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0",
    }
    torch.distributed.init_process_group(
        "gloo", init_method=f"file://{folder}/store", rank=rank, world_size=2
    )
    for name, library in LIBRARIES.items():
        found[name] = fit(library, folder / name, epochs=2, **on_two_ranks()).epochs
    found["repeated"] = validated(DataLoader(VALID, 20), **on_two_ranks())
    # The remedy in docs/pytorch.md: 51 rows in six batches, and 50 in five.
    own = DataLoader(Subset(VALID, range(rank, len(VALID), 2)), 10)
    found["uneven"] = validated(own, use_distributed_sampler=False, **on_two_ranks())
    own = [VALID[:0]] if rank else DataLoader(VALID, 20)
    found["empty"] = validated(
        DataLoader(own, None) if rank else own, use_distributed_sampler=False, **on_two_ranks()
    )
    model = Model(LIBRARIES["ours"])
    if rank:
        model.val_auc.update(model.layer(VALID.tensors[0]), VALID.tensors[1])
    found["never updated"] = float(model.val_auc.compute())
    (folder / f"{rank}.json").write_text(json.dumps(found))
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
