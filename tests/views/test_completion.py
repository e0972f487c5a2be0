def test_bash_completes_commands_options_and_branches(world):
    repo = world.repo(install=False)
    repo.git("branch", "topic")

    def offers(line):
        script = (
            'eval "$(coedit completion bash)"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _coedit_completion coedit'
        )
        return repo.run("bash", "-c", f'{script}; echo "${{COMPREPLY[@]}}"', "bash", *line.split()).stdout.split()

    assert offers("coedit wat") == ["watch"]
    assert offers("coedit diff --only ag") == ["agent"]
    assert offers("coedit diff main..to") == ["main..topic"]
    assert "bash" in repo.refusal("completion", "csh")
