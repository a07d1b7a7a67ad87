import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from vfss_ros.networks.refinement import double_labels


def test_a_step_becomes_a_slope():
    y, x = torch.meshgrid(torch.arange(12), torch.arange(12), indexing="ij")
    steps = (x + y < 10)[::2, ::2].float()
    assert torch.equal(double_labels(steps[None])[0, 2:-2, 2:-2], (x + y < 11).float()[2:-2, 2:-2])


@given(arrays("float32", (5, 7), elements=st.sampled_from([0, 3, 9])))
def test_every_pixel_keeps_at_least_half_of_its_square(labels):
    labels = torch.from_numpy(labels)
    squares = double_labels(labels[None]).reshape(5, 2, 7, 2)
    assert (squares == labels[:, None, :, None]).sum((1, 3)).min() >= 2
