from tests.client.api import bash


def test_the_script_drives_the_client_across_turns(client):
    good, bad = bash("echo $((6 * 7))"), bash("exit 3")
    first = client.run(good, bad)
    assert "42" in str(first.result(good)["content"])
    assert first.result(bad)["is_error"]
    second = client.run(prompt="One more thing.", resume=first)
    assert good["id"] in second.told()
    assert "One more thing." in second.transcript.read_text()
