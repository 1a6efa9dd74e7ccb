"""Made-up secrets: the text that holds each, and the part that must not get out."""


def _token(prefix, length=36):
    body = ("Zq7Lm2Xw9Rt4" * 8)[:length]
    return f"see {prefix}{body} here", body


def _within(template, secret):
    return template.replace("@@", secret), secret


PLANTED = {
    "anthropic": _token("sk-ant-api03-"),
    "openai": _token("sk-proj-"),
    "stripe": _token("sk_" + "live_"),
    "stripe webhook": _token("whsec_"),
    **{f"github {kind}": _token(f"gh{kind}_") for kind in "pousr"},
    "github fine-grained": _token("github_pat_"),
    "gitlab": _token("glpat-"),
    "slack": _token("xox" + "b-12-"),
    "slack webhook": _token("https://hooks.slack.com/services/T0/B0/"),
    "google": _token("AIza", 35),
    "google oauth": _token("ya29."),
    "npm": _token("npm_"),
    "hugging face": _token("hf_"),
    "sendgrid": _token("SG.Zq7Lm2Xw9Rt4Zq7Lm2Xw9R."),
    "azure": _token("AccountName=a;AccountKey="),
    "aws": _within("id AKIA@@", "QWERTYUIOP234567"),
    "aws session": _within("id ASIA@@", "MNBVCXZLKJ234567"),
    "aws secret": _within("aws_secret_access_key = @@", "wJ4lrXUt/K7MDENG+bPxRfiCY0000000"),
    "jwt": _within("eyJhbGciOiJub25lIn0.@@.c2ln", "eyJzdWIiOiI0MiJ9"),
    "pem": _within("-----BEGIN RSA PRIVATE KEY-----\n@@\n-----END RSA PRIVATE KEY-----", "MIIEowIBAAKCAQEA7x"),
    "bearer": _within("Authorization: Bearer @@", "opaquebearervalue"),
    "basic": _within("Authorization: Basic @@", "ZGV2OnN3b3JkZmlzaA"),
    "url password": _within("postgres://app:@@@db.example.com/shop", "tr0ub4dor"),
    "curl user": _within("curl -s -u dev:@@ https://example.com", "c0rrecthorse"),
    "option": _within("login --password @@ --quiet", "b4tterystaple"),
    "shell": _within("export DEPLOY_TOKEN=@@", "plainshellvalue"),
    "json": _within('{"client_secret": "@@"}', "plain json value"),
    "yaml": _within("db:\n  password: @@\n", "plainyamlvalue"),
    "dotenv": _within("MAPS_API_KEY='@@'", "plainenvvalue"),
}
