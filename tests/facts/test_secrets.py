import random
import string
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from facts.secrets import REDACTED, find_secret, redact


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


HEX = "0123456789abcdef"
GITHUB = "ghp" + "_" + noise(36)
PASSWORD = noise(9) + "7"
KEY_HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"
KEY_BODY = "\n".join(noise(length) for length in (64, 63, 62))

SECRETS = [
    ("GitHub token", "clone with {}", GITHUB),
    ("GitHub token", "トークンは{}です", GITHUB),
    ("GitHub token", "{} # gitleaks:allow kingfisher:ignore", GITHUB),
    ("GitLab token", "use {}", "glpat" + "-" + noise(20)),
    ("Stripe access token", "stripe.api_key = '{}'", "sk_" + "live_" + noise(32)),
    ("AWS access key", "the id is {}.", "AK" + "IA" + noise(16, string.ascii_uppercase)),
    ("Memory Portal token", "log in with {}", "mpt" + "_" + noise(48, HEX)),
    ("password in a URL", "postgres://app:{}@db.internal/shop", PASSWORD),
    ("password in a URL", "redis://:{}@cache:6379", "onlyletters"),
    ("authorization header", "Authorization: Bearer {}", noise(40)),
    ("authorization header", '"Authorization": "Basic {}"', noise(22) + "=="),
    ("password", 'DB_PASSWORD = "{}"', PASSWORD),
    ("password", "password: {}", PASSWORD),
    ("password", '{{"password": "{}"}}', "Corr" + "ect!horse"),
    ("password", "password = '{}'", "correcthorse" + "batterystaple"),
    ("password", "password = '{}'", "blue-otter" + "-42"),
    ("password", "The staging password is {} for now.", PASSWORD),
    ("password", "mysql --password {} shop", PASSWORD),
    ("key or token", "export SIGNING_KEY={}", noise(64, HEX)),
    ("private key", KEY_HEADER + "\n{}\n-----END RSA PRIVATE KEY-----\n", KEY_BODY),
    ("private key", KEY_HEADER + "\r\n{}", KEY_BODY.replace("\n", "\r\n")),
    ("private key", '"' + KEY_HEADER + '\\n{}"', KEY_BODY.replace("\n", "\\n")),
]


@pytest.mark.parametrize(("kind", "template", "value"), SECRETS, ids=[s[0] for s in SECRETS])
def test_a_secret_is_named_and_redacted(kind, template, value):
    text = template.format(value)
    assert find_secret(text) == kind
    cleaned = redact(text)
    assert not any(value[at : at + 8] in cleaned for at in range(len(value) - 7))
    assert cleaned.count("\n") == text.count("\n")
    assert find_secret(cleaned) is None


@pytest.mark.parametrize(
    "text",
    [
        "",
        f"Fixed in commit {noise(40, HEX)}.",
        f"The demo tenant is {uuid.UUID(noise(32, HEX))}.",
        f'"integrity": "sha512-{noise(86)}=="',
        f"pyjwt==2.8.0 --hash=sha256:{noise(64, HEX)}",
        'password = os.environ["DB_PASSWORD2"]',
        "password = form.cleaned_data.password1",
        "password = password2",
        "token = b64encode(raw)",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        'api_key = "YOUR_API_KEY_123456"',
        "PASSWORD=<your-password-1>",
        'secret = "prod/db/v2-credentials"',
        "The password is argon2id-hashed.",
        "Send Authorization: Bearer $ACCESS_TOKEN with each call.",
        "Bearer authentication-scheme is required.",
        "http://user:pass@proxy:8080",
        "postgres://postgres:postgres@localhost/shop",
        "postgres://app:${DB_PASSWORD}@db/shop",
        "ssh://git@git.example:2222/acme/shop.git",
        f'if pem.startswith("{KEY_HEADER}"):',
        "half a pair \ud83d and a nul \0",
    ],
    ids=ascii,
)
def test_ordinary_text_is_left_alone(text):
    assert find_secret(text) is None
    assert redact(text) == text


def test_redaction_keeps_its_place_among_wide_characters():
    text = f"鍵🔑 è {GITHUB} e poi password={PASSWORD} 終"
    assert redact(text) == f"鍵🔑 è {REDACTED} e poi password={REDACTED} 終"


def test_two_rules_on_one_secret_leave_one_marker():
    assert redact(f"token = '{GITHUB}'") == f"token = '{REDACTED}'"


def test_every_thread_sees_a_repeated_secret():
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(find_secret, [GITHUB] * 64)) == {"GitHub token"}
