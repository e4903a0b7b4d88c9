---@type vim.lsp.Config
return {
  cmd = { 'bash2com-lsp', '--stdio' },
  filetypes = {
    'sh',
    'bash',
    'bats',
    'crontab',
    'dockerfile',
    'json',
    'make',
    'markdown',
    'yaml',
    'yaml.docker-compose',
    'yaml.ghaction',
    'yaml.github',
    'yaml.gitlab',
  },
  -- No root is named: one process serves every project. Of JSON, only one file holds shell code.
  root_dir = function(buffer, attach)
    local name = vim.fs.basename(vim.api.nvim_buf_get_name(buffer))
    if vim.bo[buffer].filetype ~= 'json' or name == 'package.json' then
      attach()
    end
  end,
  capabilities = {
    workspace = { workspaceEdit = { documentChanges = true, snippetEditSupport = true } },
  },
  on_init = require('bash2com.snippets').install,
  on_attach = function(client, buffer)
    if vim.tbl_get(client.settings, 'bash2com', 'inlayHints') then
      vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    end
  end,
}
