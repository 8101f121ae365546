/** The users' main jobs again, in Firefox. */

process.env.BROWSER_UNDER_TEST = "firefox";
for (const flow of ["starting", "finding", "places", "keeping"]) await import(`./flows/${flow}.js`);
