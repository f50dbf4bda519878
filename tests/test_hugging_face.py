import pytest
import torch
import transformers

from conftest import lines, unbarb
from unbarb import Moderator, UnbarbError, check_classifier
from unbarb_classifier.models.hugging_face import HuggingFace

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "you", "are", "kind", "an", "idiot"]
TEXTS = ["you are kind", "idiot", "you are an idiot you are", ""]


def save_model(folder, labels, head=transformers.BertForSequenceClassification):
    """A real BERT, only tiny: what is tested is how it is run, not what it knows."""
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(WORDS),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=32,
        initializer_range=0.5,
        id2label=dict(enumerate(labels)),
    )
    head(config).save_pretrained(folder)
    transformers.BertTokenizer(vocab={w: i for i, w in enumerate(WORDS)}).save_pretrained(folder)
    return str(folder)


def plain_logits(folder, text):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    return model(**tokens).logits[0].detach()


def test_several_harms_get_a_sigmoid_and_our_names(tmp_path):
    folder = save_model(tmp_path, ["toxicity", "identity_attack", "muslim"])
    moderator = Moderator(f"hf:{folder}", model_options={"device": "cpu"})
    for text, scores in zip(TEXTS, moderator.score(TEXTS), strict=True):
        expected = plain_logits(folder, text).sigmoid().tolist()
        assert [scores["toxic"], scores["identity_hate"]] == pytest.approx(expected[:2], abs=1e-3)
        assert scores["threat"] is None
        assert "muslim" not in scores


def test_classes_that_exclude_each_other_get_a_softmax(tmp_path):
    folder = save_model(tmp_path, ["neutral", "toxic"])
    [scores] = HuggingFace(folder, device="cpu").score(TEXTS[:1])
    assert scores == {"toxic": pytest.approx(plain_logits(folder, TEXTS[0]).softmax(0)[1].item())}


def test_labels_that_mean_nothing_must_be_named(tmp_path):
    folder = save_model(tmp_path, ["LABEL_0", "LABEL_1"])
    with pytest.raises(UnbarbError, match="labels=LABEL_1=toxic"):
        HuggingFace(folder)
    assert HuggingFace(folder, labels="LABEL_1=insult").labels == ["insult"]


def test_an_encoder_with_no_trained_head_is_refused(tmp_path):
    with pytest.raises(UnbarbError, match="not a trained classifier"):
        HuggingFace(save_model(tmp_path, ["toxic"], transformers.BertModel))


def test_the_end_of_a_long_text_is_read(tmp_path):
    model = HuggingFace(save_model(tmp_path, ["toxic", "insult", "threat"]), device="cpu")
    check_classifier(model)
    kind, rude = model.score(["kind " * 300, "kind " * 297 + "you an idiot"])
    assert kind != pytest.approx(rude, abs=1e-4)


def test_batches_shrink_when_memory_runs_out(tmp_path):
    model = HuggingFace(save_model(tmp_path, ["toxic"]), device="cpu")
    expected = model.score(TEXTS * 4)

    def small_memory(network, arguments, inputs):
        if len(inputs["input_ids"]) > 2:
            raise torch.OutOfMemoryError

    model._network.register_forward_pre_hook(small_memory, with_kwargs=True)
    assert model.score(TEXTS * 4) == [pytest.approx(scores, abs=1e-5) for scores in expected]


def test_a_hub_models_results_name_the_commit_that_its_branch_stood_for(tmp_path):
    commit, cached = "0123456789abcdef" * 2 + "01234567", tmp_path / "models--acme--tiny"
    save_model(cached / "snapshots" / commit, ["toxic"])
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text(commit)
    env = {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    [result] = lines(unbarb("check", "kind", "--model", "hf:acme/tiny", "--json", env=env).stdout)
    assert result["model"] == "hf:acme/tiny@0123456789ab"
