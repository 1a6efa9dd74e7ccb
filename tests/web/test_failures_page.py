def test_the_failures_page_names_failures_and_its_rows_add_up(home, repo, client):
    for _ in range(2):
        home.session(repo).user("Go").run("bun test", "(fail) cart > <b>rounds</b> [1.0ms]\n 1 fail", 1)
    session = home.session(repo).user("Go")
    for number in range(60):
        session.run(f"tool{number}", "broken", 1)
    home.ingest()
    found = client.get("/api/tool-failures").json()
    assert (found["total_count"], sum(row["failure_count"] for row in found["rows"])) == (62, 51)
    project = home.sql("SELECT id FROM repository")[0][0]
    pages = [client.get(path).text for path in ("/tools", f"/projects/{project}", "/week?since=14")]
    assert 'All others</td><td class="number">11<' in pages[0]
    assert "All others" in pages[1]
    assert all("cart &gt; &lt;b&gt;rounds" in page and "&lt;n&gt; fail" not in page for page in pages)
