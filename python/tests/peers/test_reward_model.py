"""A real classifier of one output, behind a server that speaks vLLM's and SGLang's protocols."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import need

torch, transformers = need("torch"), need("transformers")
MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
TEMPLATE = "{{ bos_token }}{% for message in messages %}{{ message.content | trim }}{{ sep_token }}{% endfor %}"
PROMPT = "What is the capital of France?"
REPLIES = ["Paris is the capital of France.", " Bananas are yellow.", "It might be Lyon, café or not."]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    try:
        model = transformers.AutoModelForSequenceClassification.from_pretrained(MODEL, local_files_only=True)
    except OSError:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"{MODEL} has not been downloaded")
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL, local_files_only=True, bos_token="[CLS]")
    tokenizer.chat_template = TEMPLATE
    folder = tmp_path_factory.mktemp("tokenizer")
    tokenizer.save_pretrained(folder)

    def logits(text, add_start=False):
        ids = [tokenizer.bos_token_id] * add_start + tokenizer(text, add_special_tokens=False)["input_ids"]
        with torch.no_grad():
            return model(torch.tensor([ids])).logits[0]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            texts = body.get("input") or [tokenizer.apply_chat_template(body["messages"], tokenize=False)]
            outputs = [logits(text, body.get("add_special_tokens", "input" in body)) for text in texts]
            if self.path == "/classify" and body.get("use_activation", True):
                outputs = [output.softmax(0) for output in outputs]
            key = {"/classify": "probs", "/v1/embeddings": "embedding"}[self.path]
            self.send_response(200)
            self.end_headers()
            data = [{"index": index, key: output.tolist()} for index, output in enumerate(outputs)]
            self.wfile.write(json.dumps({"data": data}).encode())

    conversations = [[{"role": "user", "content": PROMPT}, {"role": "assistant", "content": one}] for one in REPLIES]
    direct = [logits(tokenizer.apply_chat_template(one, tokenize=False)).item() for one in conversations]
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", folder, direct
        server.shutdown()


@pytest.mark.parametrize(("server", "has_tokenizer"), [("vllm", False), ("vllm", True), ("sglang", True)])
def test_it_gives_the_numbers_of_the_model_run_directly(served, server, has_tokenizer):
    url, folder, direct = served
    options = [f"base_url={url}", f"model={MODEL}", f"server={server}", *[f"tokenizer={folder}"] * has_tokenizer]
    flags = ["--reward", "reward-model", *(part for option in options for part in ("--option", option))]
    record = json.dumps({"prompt": PROMPT, "completions": REPLIES})
    rows = subprocess.check_output([sys.executable, "-m", "rollscore", "score", *flags], input=record, text=True)
    assert [json.loads(row)["reward"] for row in rows.splitlines()] == direct
    assert direct[0] > direct[1]
