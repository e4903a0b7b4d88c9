---@type vim.lsp.Config
return {
  cmd = { 'bash2com-lsp', '--stdio' },
  filetypes = { 'sh', 'bash' },
  capabilities = {
    workspace = { workspaceEdit = { documentChanges = true, snippetEditSupport = true } },
  },
  on_init = require('bash2com.snippets').install,
  -- No root markers: the server reads only open buffers, so one process serves every project.
  on_attach = function(client, buffer)
    if vim.tbl_get(client.settings, 'bash2com', 'inlayHints') then
      vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    end
  end,
}
