module.exports = {
  title: "Briefs",
  url: "https://docs.example",
  baseUrl: "/",
  trailingSlash: false,
  onBrokenLinks: "ignore", // The theme links to a home page, and there is none.
  markdown: { hooks: { onBrokenMarkdownLinks: "throw" } },
  plugins: [["@docusaurus/plugin-content-docs", { routeBasePath: "/", numberPrefixParser: false }]],
  themes: ["@docusaurus/theme-classic"],
};
