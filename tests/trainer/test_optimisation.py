import copy
import subprocess
import sys

import torch

from rewardtune.trainer.optimisation.optimiser import Optimiser


def test_it_updates_as_torchs_adamw_does_and_decays_only_matrices():
    torch.manual_seed(0)
    ours = torch.nn.ModuleList([torch.nn.Linear(4, 3), torch.nn.Linear(3, 3)])
    theirs, inputs = copy.deepcopy(ours), torch.randn(8, 4)
    optimiser = Optimiser(ours, gradient_clamp=0.5, weight_decay=0.3)
    groups = [{"params": [theirs[0].weight]}, {"params": [theirs[0].bias], "weight_decay": 0}]
    adam = torch.optim.AdamW(groups, 0.1, betas=(0.9, 0.98), weight_decay=0.3)
    for _ in range(5):  # The second layer, like a frozen encoder, never gets a gradient.
        optimiser.step(ours[0](inputs).square().sum(), 0.1)
        theirs[0](inputs).square().sum().backward()
        torch.nn.utils.clip_grad_value_(theirs.parameters(), 0.5)
        adam.step()
        adam.zero_grad()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_a_step_does_not_import_torchs_compiler():
    script = (
        "import sys, torch, rewardtune.trainer.training.scst as scst; "
        "model = torch.nn.Linear(1, 1); "
        "scst.Optimiser(model, 1).step(model.bias.sum(), 1); print('torch._dynamo' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
