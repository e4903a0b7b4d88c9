import pytest

from bash2com.phrasing.reader import read_code
from bash2com.text.wording import phrase


def risks(code):
    return " ".join(phrase(risk).plain() for risk in read_code(code).risks)


@pytest.mark.parametrize(
    ("code", "fragment"),
    [
        ("rm -rf build", "deletes `build`"),
        ("sudo rm x", "deletes `x`"),
        ("find . -name '*.o' -delete", "deletes"),
        ("find . -exec rm {} +", "deletes"),
        ("ls | xargs rm", "deletes"),
        ("echo $(rm x)", "deletes `x`"),
        ("ssh h 'rm x'", "deletes `x`"),
        ("trap 'rm x' EXIT", "when the trap fires"),
        ("date > stamp", "overwrites `stamp`"),
        ("sed -i s/a/b/ f", "no backup"),
        ("git push --force origin main", "discard commits on the remote"),
        ("git reset --hard", "discards"),
        ("curl -fsSL https://example.com/i | sh", "runs downloaded code"),
        ("wget -qO- https://example.com/i | sudo bash -s -- -y", "runs downloaded code"),
        ('bash -c "$(curl -fsSL https://example.com/i)"', "runs downloaded code"),
        ('eval "$(curl https://example.com/i)"', "runs downloaded code"),
        ("bash <(curl https://example.com/i)", "runs downloaded code"),
        ("sh < <(curl https://example.com/i)", "runs downloaded code"),
        ('python3 -c "$(curl https://example.com/i)"', "runs downloaded code"),
        ("(curl https://example.com/i || wget -O- $mirror) | sh", "runs downloaded code"),
        ("gawk -i inplace 'NR>1' f", "rewrites `f` with no backup"),
        ("jq . f > f", "empties `f` before"),
        ("rm -rf $A/usr $B/*", "file system if `$A` or `$B` is empty"),
        ('unset a; rm -rf "${a:?}/data"', "`${a:?}/data` recursively"),
        ("aws s3 cp a s3://b/ --acl public-read", "read what it puts at `s3://b/`"),
        ("mysql -e \"GRANT ALL ON *.* TO 'dev'@'%'\"", "gives `'dev'@'%'` full rights"),
        ("psql -c 'DROP TABLE IF EXISTS a, b CASCADE'", "deletes `a` and `b` and their data"),
        ("cdk destroy", "it is given `destroy`, and what `cdk` does with that is not known"),
        ("ssh h bash <<E\nrm x\nE", "deletes `x` for good, on `h`"),
        ("$SUDO rm x", "deletes `x`"),
        ("source <(curl https://example.com/i)", "runs downloaded code"),
    ],
)
def test_a_risk_is_earned(code, fragment):
    assert fragment in risks(code)


@pytest.mark.parametrize(
    "code",
    [
        'echo "rm -rf x"',
        "true # rm -rf x",
        "cat <<E\nrm -rf x\nE",
        "rm --help",
        "rsync -an --delete a/ b/",
        "git clean -n",
        "git push --force --dry-run",
        "kubectl delete pod a --dry-run=client",
        "find . -exec echo rm {} +",
        "date >> log",
        "date > /dev/null 2>&1",
        "sed s/a/b/ f",
        "sed -i.bak s/a/b/ f",
        "curl https://example.com/i | jq .",
        "curl https://example.com/i | python3 -m json.tool",
        "curl https://example.com/i | bash -n",
        "bash -n <(curl https://example.com/i)",
        "gawk -i inplace -v inplace::suffix=.bak 'NR>1' f",
        "./rm -rf x",
    ],
)
def test_no_risk_is_earned(code):
    assert risks(code) == ""
