from bash2com.ide.explainer import Explainer
from bash2com.ide.files import opened
from bash2com.lsp.documents import Answers


def test_the_rules_headline_gives_way_once_the_network_has_loaded():
    passage = opened("a.sh", 'find "$log_dir" -name "*.gz" -mtime +30 -delete').passage_at(0)
    answers, explainer = Answers(), Explainer()
    explainer.go_on_while_loading()
    assert answers.find(passage, explainer, lambda: False).source == "composed"
    explainer.load()
    assert answers.find(passage, explainer, lambda: False).source == "model"
