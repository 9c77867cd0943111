from ipaddress import ip_address

import pytest

from edgesent.errors import ConfigError

PUBLIC = {"form.show", "form.send", "form.thanks", "static", "access.sign_in"}
REMOTE = {"REMOTE_ADDR": "192.0.2.7"}


def private_routes(site):
    routes = site.app.url_map.bind("localhost")
    for rule in site.app.url_map.iter_rules():
        for method in rule.methods & {"GET", "POST"} if rule.endpoint not in PUBLIC else ():
            yield method, routes.build(rule.endpoint, dict.fromkeys(rule.arguments, 1), method)


def sign_in(client, password, **request):
    return client.post("/sign-in", data={"password": password}, **request)


def test_everything_but_the_form_needs_the_password(site):
    routes = list(private_routes(site))
    assert len(routes) > 10
    for method, path in routes:
        assert site.visitor.open(path, method=method).location == "/sign-in"


def test_every_change_needs_the_pages_token(site):
    for method, path in private_routes(site):
        if method == "POST":
            assert site.owner.post(path, data={"token": "é"}).status_code == 403


@pytest.mark.parametrize("origin", ["https://other.example", "http://localhost:9", "null"])
@pytest.mark.parametrize("path", ["/feedback", "/sign-in"])
def test_another_site_cannot_post(site, path, origin):
    form = {"text": "Hello", "password": site.password}
    assert site.visitor.post(path, data=form, headers={"Origin": origin}).status_code == 403


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("[::1]:8080", "192.0.2.1", "hub", "hub.local", "cafe.example")),
        *((host, 421) for host in ("rebound.example", "localhost.example.", "127.0.0.1.example")),
    ],
)
def test_a_public_host_name_must_be_ours(make_site, host, status):
    site = make_site(url="https://cafe.example")
    assert site.visitor.get("/feedback", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "request_",
    [
        {"environ_base": REMOTE},
        {"environ_base": REMOTE, "headers": {"X-Forwarded-Proto": "https"}},
        {"headers": {"X-Forwarded-For": "192.0.2.7"}},
        {"headers": {"Host": "hub.local"}},
    ],
    ids=["another computer", "a false header", "an undeclared proxy", "a silent proxy"],
)
def test_the_password_is_neither_asked_nor_taken_in_the_clear(site, request_):
    page = site.visitor.get("/sign-in", **request_)
    assert (page.status_code, "<input" in page.text) == (403, False)
    assert sign_in(site.visitor, site.password, **request_).status_code == 403
    assert site.visitor.get("/feedback", **request_).status_code == 200


def test_a_declared_proxy_gives_the_scheme_and_the_visitors_address(make_site):
    site = make_site(proxy=ip_address("127.0.0.1"), url="https://cafe.example", rate_limit=1)

    def via_proxy(visitor, scheme="https"):
        return {"Host": "cafe.example", "X-Forwarded-For": visitor, "X-Forwarded-Proto": scheme}

    cookie = sign_in(site.visitor, site.password, headers=via_proxy("192.0.2.7")).headers[
        "Set-Cookie"
    ]
    assert all(word in cookie for word in ("Secure", "HttpOnly", "SameSite=Lax"))
    assert site.visitor.get("/sign-in", headers=via_proxy("192.0.2.7", "http")).status_code == 403
    statuses = [
        site.visitor.post("/feedback", data={"text": "Hi"}, headers=via_proxy(visitor)).status_code
        for visitor in ("192.0.2.7", "192.0.2.8", "198.51.100.1, 192.0.2.8")
    ]
    assert statuses == [303, 303, 429]


def test_guessing_is_stopped_and_signing_in_often_is_not(site):
    assert {sign_in(site.visitor, site.password).status_code for _ in range(12)} == {303}
    assert [sign_in(site.visitor, "wrong").status_code for _ in range(11)] == [403] * 10 + [429]
    assert sign_in(site.visitor, site.password).status_code == 429
    assert site.owner.get("/").status_code == 200


def test_guessing_from_many_addresses_is_stopped(site):
    senders = ({"REMOTE_ADDR": f"192.0.2.{n}"} for n in range(101))
    guesses = [
        sign_in(site.visitor, "wrong", base_url="https://hub", environ_base=s) for s in senders
    ]
    assert [guess.status_code for guess in guesses[-2:]] == [403, 429]


def test_a_cookie_outlives_a_restart_but_not_a_new_password_or_signing_out(make_site):
    site = make_site()
    cookie = site.owner.get_cookie("edgesent-8080")

    def is_accepted(site):
        site.visitor.set_cookie(cookie.key, cookie.value)
        return site.visitor.get("/").status_code == 200

    assert is_accepted(make_site())
    assert not is_accepted(make_site(password="another password"))
    site.post("/sign-out")
    assert not is_accepted(site)
    assert not is_accepted(make_site())


@pytest.mark.parametrize(
    "settings",
    [{"password": ""}, {"password": "short"}, {"url": "hub.local"}, {"url": "http://[x"}],
)
def test_bad_settings_are_refused(make_site, settings):
    with pytest.raises(ConfigError):
        make_site(**settings)
