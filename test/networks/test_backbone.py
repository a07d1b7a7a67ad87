import pytest
import torch

from vfss_ros.networks.backbone import Backbone, _cut, _join


@pytest.fixture(scope="module")
def backbone():
    return Backbone("realtime").eval().requires_grad_(False)


def test_tiles_go_back_where_they_were_cut():
    image = torch.rand(1, 3, 672, 672)
    assert torch.equal(_join(_cut(image, 3).flatten(2).mT, 3), image)


def test_pooling_is_siglip_s_own_head_on_one_token(backbone):
    tokens = torch.randn(5, 768, generator=torch.Generator().manual_seed(0))
    expected = backbone.siglip.head(tokens[:, None])
    torch.testing.assert_close(backbone._pool(tokens), expected, atol=1e-4, rtol=1e-4)


def test_stored_positions_give_dino_s_own_tokens(backbone):
    columns, rows = backbone.profile.cells
    batch = torch.rand(1, 3, 14 * rows, 14 * columns, generator=torch.Generator().manual_seed(0))
    expected = backbone.dino.model(backbone.dino.standardise(batch)).last_hidden_state[0]
    torch.testing.assert_close(backbone.dino(batch), expected, atol=1e-3, rtol=1e-3)
