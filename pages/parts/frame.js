// What Streamlit has no settings for. It runs again whenever the count of uploads changes.
((uploads) => {
  // On a phone the sidebar covers the page, and with it the answer to whatever was done there.
  const showThePage = () => {
    if (768 > innerWidth) document.querySelector("[data-collapsed=false] [data-testid=stSidebarCollapseButton] button")?.click();
    document.querySelector("[data-testid=stMain]")?.scrollTo(0, 0);
  };

  if (window.fitboardUploads === undefined) {
    document.addEventListener("click", (event) => {
      if (event.target.closest("[data-testid=stSidebarNavLink]")) setTimeout(showThePage);
    }, true);

    // Each choice is written into the address. Back should lead to the last page, not through those.
    let path = location.pathname;
    const push = history.pushState.bind(history);
    history.pushState = (state, title, address) => {
      const last = path;
      path = new URL(address, location).pathname;
      path === last ? history.replaceState(state, title, address) : push(state, title, address);
    };
    addEventListener("popstate", () => {
      if (location.pathname === path) history.back();  // the address as it was before this script ran
      path = location.pathname;
    });
  } else if (uploads > window.fitboardUploads) {
    showThePage();
  }
  window.fitboardUploads = uploads;
})
