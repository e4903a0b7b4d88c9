local M = {}

--- Change settings in the running server, and in any that starts later.
---@param settings table See |bash2com-settings|.
function M.configure(settings)
  vim.lsp.config('bash2com', { settings = { bash2com = settings } })
  for _, client in ipairs(vim.lsp.get_clients({ name = 'bash2com' })) do
    client.settings = vim.tbl_deep_extend('force', client.settings, { bash2com = settings })
    client:notify('workspace/didChangeConfiguration', { settings = client.settings })
    if settings.inlayHints then
      for buffer in pairs(client.attached_buffers) do
        vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
      end
    end
  end
end

return M
