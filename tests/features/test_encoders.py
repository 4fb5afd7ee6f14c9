import pytest
import torch
import transformers

from cogspeech.errors import UserError
from cogspeech.features import encoders
from cogspeech.features.checkpoints import load_encoder, tokenise
from cogspeech.runtime import pretrained
from tests import checkpoints


@pytest.mark.parametrize("family", ["Bert", "Roberta"])
@pytest.mark.parametrize("pack", [True, False])
def test_packed_or_padded_texts_equal_each_text_alone(tmp_path, family, pack):
    checkpoint = checkpoints.bert(tmp_path, family)
    plain, ours = (pretrained.load_weights("AutoModel", checkpoint, "") for _ in range(2))
    texts = [torch.randint(1, 40, (length,)) for length in (7, 30, 2)]
    found = encoders.TextEncoder(ours, pack)(texts)
    expected = [plain(text[None]).last_hidden_state[0] for text in texts]
    torch.testing.assert_close(list(found), expected, atol=1e-5, rtol=1e-4)
    for outputs in (found, expected):
        torch.cat(list(outputs)).sin().sum().backward()
    torch.testing.assert_close(
        *([p.grad for p in model.encoder.parameters()] for model in (ours, plain)), atol=1e-4, rtol=1e-3
    )


def test_folding_equals_htsats(tiny):
    chunks = torch.randn(2, 1001, 64)
    htsat = load_encoder("mel", tiny["encoders.acoustic_paper"], "cpu", True).backbone.audio_encoder
    torch.testing.assert_close(encoders.fold(chunks), htsat.reshape_mel2img(chunks[:, None]))


@pytest.mark.slow
@pytest.mark.parametrize("saved_as", ["ClapAudioModel", "ClapAudioModelWithProjection", "ClapModel"])
def test_the_loaded_htsat_weights_are_the_saved_ones(tmp_path, saved_as):
    audio = transformers.ClapAudioConfig()
    text = {"vocab_size": 10, "hidden_size": 12, "num_hidden_layers": 1, "intermediate_size": 4}
    config = (
        transformers.ClapConfig(audio_config=audio.to_dict(), text_config=text) if saved_as == "ClapModel" else audio
    )
    model = getattr(transformers, saved_as)(config)
    model.save_pretrained(tmp_path)
    loaded = load_encoder("mel", str(tmp_path), "cpu", True).backbone
    torch.testing.assert_close(loaded.state_dict(), getattr(model, "audio_model", model).state_dict(), atol=0, rtol=0)


def test_a_checkpoint_of_another_kind_is_refused(tiny):
    with pytest.raises(UserError, match=r'is a "bert" model\. Set encoders\.image to a Swin'):
        load_encoder("image", tiny["text.model"], "cpu", True)


@pytest.mark.parametrize("size", [32, 128, 200, 256])
def test_other_image_sizes_work(tiny, size):
    tokens = load_encoder("image", tiny["encoders.image"], "cpu", True)([torch.rand(3, size, size)])
    assert tokens.shape == (1, (-(-size // 32)) ** 2, 32)


def test_recomputing_a_long_recordings_activations_gives_the_same_gradients(tiny, monkeypatch):
    encoder, chunks = load_encoder("mel", tiny["encoders.image"], "cpu", True), torch.randn(3, 1001, 64)
    gradients = []
    for limit in (64, 2):
        monkeypatch.setattr(encoders, "CPU_CHUNKS", (8, limit))
        gradients.append(torch.autograd.grad(encoder([chunks])[0].sin().sum(), list(encoder.parameters())))
    torch.testing.assert_close(*gradients)


def test_a_checkpoint_without_its_vocabulary_is_refused(tiny, tmp_path):
    pretrained.load_weights("AutoModel", tiny["text.model"], "").save_pretrained(tmp_path)
    with pytest.raises(UserError, match=r"it has no tokenizer\.json"):
        tokenise(str(tmp_path), "the boy")


@pytest.mark.parametrize("family", ["GPT2", "T5"])
def test_a_text_model_whose_first_token_sees_nothing_is_refused(tmp_path, family):
    sizes = {"vocab_size": 20, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    getattr(transformers, f"{family}Model")(getattr(transformers, f"{family}Config")(**sizes)).save_pretrained(tmp_path)
    with pytest.raises(UserError, match=r"(?s)a decoder.*Set text\.model to an encoder"):
        load_encoder("text", str(tmp_path), "cpu", True)


def test_htsat_trains_on_the_training_sets_statistics_so_the_size_of_a_group_changes_no_gradient(tiny, monkeypatch):
    encoder = load_encoder("mel", tiny["encoders.acoustic_paper"], "cpu", True)
    recordings = [torch.randn(2, 1001, 64) * 5 + torch.randn(64) * 10 - 40 for _ in range(2)]
    encoder.fit_statistics(recordings)
    for layer in encoder.train().modules():
        if isinstance(layer, torch.nn.Dropout):
            layer.eval()
    norm, frames = encoder.backbone.audio_encoder.batch_norm, torch.cat(recordings).flatten(0, 1)
    gradients = []
    for limits in [(64, 64), (2, 64), (1, 2)]:
        monkeypatch.setattr(encoders, "CPU_CHUNKS", limits)
        output = torch.cat(encoder(recordings)).sin().sum()
        gradients.append(torch.autograd.grad(output, list(encoder.parameters())))
    torch.testing.assert_close(gradients[1:], gradients[:1] * 2, atol=1e-4, rtol=1e-3)
    torch.testing.assert_close((norm.running_mean, norm.running_var), (frames.mean(0), frames.var(0, correction=0)))
